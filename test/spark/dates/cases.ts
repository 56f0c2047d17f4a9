const lines = (text: string) => text.trim().split("\n");

/** Each is tried on all of these: a leap day, the ends of a month and of a year, and the start of an ISO week's year. */
const DAYS = ["2024-02-29", "2023-01-31", "2021-01-01", "2024-12-30"];

const onDays = (text: string) => lines(text).flatMap((line) => DAYS.map((day) => line.replaceAll("@", day)));

export const SQL = [
  ...onDays(`
date_sub(DATE '@', 45)
date_add('@', 366)
DATE '@' - 7
7 + DATE '@'
add_months(DATE '@', 1)
add_months('@', -12)
DATE '@' - INTERVAL 1 MONTH
DATE '@' + INTERVAL '1' YEAR
DATE '@' - INTERVAL 2 WEEKS
DATE '@' - INTERVAL '30 days'
DATE '@' + INTERVAL -3 DAY
DATE '@' - INTERVAL 36 HOURS
DATE '@' - INTERVAL 1 DAY * 3
'@' - INTERVAL 1 DAY
TIMESTAMP '@ 10:30:00' - INTERVAL 1 DAY 2 HOURS
TIMESTAMP '@ 10:30:00' + INTERVAL 1 YEAR 2 MONTHS
dateadd(DAY, -7, DATE '@')
dateadd(MONTH, 1, TIMESTAMP '@ 08:00:00')
timestampadd(QUARTER, -1, '@')
datediff(DATE '@', '2020-06-15')
datediff(MONTH, DATE '2020-01-31', DATE '@')
timestampdiff(YEAR, TIMESTAMP '@ 00:00:00', TIMESTAMP '2022-01-01 00:00:00')
timestampdiff(HOUR, TIMESTAMP '2023-01-30 10:30:00', TIMESTAMP '@ 00:00:00')
months_between(DATE '@', DATE '2022-11-30')
DATE '@' - DATE '2023-01-01' > INTERVAL 29 DAYS
trunc(DATE '@', 'MM')
trunc('@', 'year')
trunc(DATE '@', 'week')
trunc(DATE '@', 'quarter')
trunc(DATE '@', 'day')
date_trunc('month', DATE '@')
date_trunc('HOUR', TIMESTAMP '@ 10:30:05')
date_trunc('dd', '@ 10:30:05')
last_day(DATE '@')
next_day(DATE '@', 'Mon')
concat(year('@'), ' ', quarter('@'), ' ', month('@'), ' ', day('@'), ' ', dayofyear('@'))
concat(dayofweek('@'), ' ', weekday('@'), ' ', weekofyear('@'))
concat(extract(YEAR FROM DATE '@'), ' ', extract(DOW FROM DATE '@'), ' ', date_part('week', DATE '@'))
date_format(DATE '@', 'yyyyMMdd')
date_format(TIMESTAMP '@ 07:05:09.12', 'd/M/yy H:mm:ss.SSS')
date_format('@', "EEE EEEE MMM MMMM DDD Q 'at' HH")
CAST(date_format(date_sub('@', 1), 'yyyyMMdd') AS INT)
unix_timestamp(DATE '@')
unix_timestamp('@', 'yyyy-MM-dd')
unix_timestamp('@')
unix_date(DATE '@')
unix_millis(TIMESTAMP '@ 01:02:03.456')
CAST(TIMESTAMP '@ 01:02:03' AS BIGINT)
from_utc_timestamp('@ 02:00:00', 'America/New_York')
to_utc_timestamp('@ 02:00:00', 'Australia/Sydney')
to_date(TIMESTAMP '@ 23:59:59')
to_date(DATE '@', 'yyyyMMdd')`),
  ...lines(`
to_date('20240628', 'yyyyMMdd')
to_date(20240628, 'yyyyMMdd')
to_date('20240631', 'yyyyMMdd')
to_date('20240628')
to_date('8/6/24', 'd/M/yy')
to_date('28/06/99', 'dd/MM/yy')
to_date('2024-6-8', 'yyyy-MM-dd')
to_date('28-jun-2024', 'dd-MMM-yyyy')
to_date('202406', 'yyyyMM')
to_timestamp('2024-06-28T10:11:12', "yyyy-MM-dd'T'HH:mm:ss")
to_timestamp('2024-06-28 10:11:12.5', 'yyyy-MM-dd HH:mm:ss.SSS')
to_timestamp('2024-06-28')
make_date(2024, 6, 28)
make_date('2024', '06', '28')
make_date(2023, 2, 29)
from_unixtime(1719570000)
from_unixtime(1719570000123 / 1000, 'yyyy-MM-dd')
timestamp_seconds(1719570000)
timestamp_millis(1719570000123)
date_from_unix_date(19900)
CAST(1719570000 AS TIMESTAMP)
from_utc_timestamp('2024-06-28 02:00:00', 'Europe/London')
lpad(6, 2, '0')
lpad('2024', 2, '0')
left('2024-06-28', 7)`),
];

export const PRELUDE = `import calendar, datetime as dt
from datetime import date, datetime, time, timedelta, timezone
from dateutil import parser
from dateutil.relativedelta import relativedelta

def days_between(start, end):
    days = []
    while start <= end:
        days.append(start.strftime("%m%d"))
        start += timedelta(days=1)
    return ",".join(days)
`;

export const PYTHON = [
  ...onDays(`
date.fromisoformat("@") - timedelta(days=45)
date.fromisoformat("@") + timedelta(hours=-1)
date.fromisoformat("@") - timedelta(hours=1)
date.fromisoformat("@") - 2 * timedelta(weeks=1, days=1)
timedelta(1) + dt.datetime.fromisoformat("@T10:30:00")
datetime.strptime("@", "%Y-%m-%d") - timedelta(hours=1.5)
date.fromisoformat("@") + relativedelta(months=1)
date.fromisoformat("@") - relativedelta(years=1, days=1)
date.fromisoformat("@") + relativedelta(months=-1, day=31)
date.fromisoformat("@") - relativedelta(month=4, day=1)
date.fromisoformat("@").replace(day=1) - timedelta(days=1)
date.fromisoformat("@") - timedelta(days=date.fromisoformat("@").weekday())
date.fromisoformat("@").strftime("%Y%m%d %y %-m/%-d %j %b %B %a %A %G-%V-%u %F %%")
f"{date.fromisoformat('@'):%Y/%m/%d} {date.fromisoformat('@')} {date.fromisoformat('@').month:02d}"
"{:%Y%m} {}".format(date.fromisoformat("@"), date.fromisoformat("@").year)
"day = '%s'" % date.fromisoformat("@")
(date.fromisoformat("@") - date(2023, 2, 1)).days
date.fromisoformat("@") < date(2023, 2, 1)
max(date.fromisoformat("@"), date(2023, 2, 1))
date.fromisoformat("@").isocalendar()[1]
date.fromisoformat("@").toordinal()
calendar.monthrange(date.fromisoformat("@").year, date.fromisoformat("@").month)[1]
datetime.combine(date.fromisoformat("@"), time.max).isoformat()
datetime.combine(date.fromisoformat("@"), datetime.min.time())
parser.parse("@ 10:11:12").date()
days_between(date.fromisoformat("@"), date.fromisoformat("@") + timedelta(3))
",".join(str(date.fromisoformat("@") - timedelta(days=n)) for n in range(3))`),
  ...lines(`
datetime.strptime("20240628", "%Y%m%d").date()
datetime.strptime("8/6/69", "%d/%m/%y")
datetime.strptime("28 June 2024 7:05", "%d %B %Y %H:%M")
datetime.strptime("2024-06-28 10:11:12.5", "%Y-%m-%d %H:%M:%S.%f")
datetime.strftime(datetime(2024, 6, 28, 10), "%Y-%m-%d %H")
datetime(2024, 6, 28, tzinfo=timezone.utc).isoformat()
int(datetime(2024, 6, 28, tzinfo=timezone.utc).timestamp())
datetime.fromtimestamp(1719570000, timezone.utc)
datetime(2024, 6, 28, 10, 30).replace(hour=0, minute=0)
int((datetime(2024, 6, 28) - datetime(2024, 6, 1, 12)).total_seconds())
(datetime(2024, 6, 28) - datetime(2024, 6, 1)) // timedelta(weeks=1)
date(year=2024, month=6, day=28) == date(2024, 6, 28)
isinstance(datetime(2024, 6, 28), date)
isinstance(date(2024, 6, 28), datetime)`),
];
