# Measures the tables below for JoinLens. It only reads.
# Run it on your cluster, and give all that it prints to `joinlens stats import`.
import contextlib
import datetime
import functools
import importlib
import io
import itertools
import json
import math
import re
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, Optional

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

SAMPLE: float = 1  # The share of each large table's rows that is read.
WHERE: str = ""  # Limits what is read of the tables that have its columns.
VALUES: str = "hashed"  # Text is hashed and ranges are rounded. "literal" gives real values, and "none" only shares.
JDBC_OPTIONS: dict[str, str] = {}  # For JDBC tables: the url, and how to log in.
TABLES: list[dict[str, Any]] = []

LEFT_OUT: list[str] = []
SETTINGS: list[str] = []
MIN_LARGE_ROWS = 100_000
MIN_HOT_ROWS = 10
MIN_HOT_SHARE = 0.0001
MIN_PAIRED_SHARE = 0.00001  # One task gathers the values above such a share, so it bounds their number.
HEAVY_ROWS = 1000  # Fewer make no straggler, and under a million pairs with as many on the other side.
HEAVY_SHARE = 0.02  # A small table hands such a share on to the large one that it is joined to.
MIN_NAMED_ROWS = 100
RANGE_STEPS = 25
ROWS_PER_STEP = 10
PARALLELISM = "spark.default.parallelism"
MAX_HOT_VALUES = 25
MAX_VALUE_LENGTH = 200
MAX_GROUPED_VALUES = 20_000_000  # The keys of steps other than joins send no more than this into the shuffle.
MAX_DEDUPLICATED = 16  # Rows that are compared in more columns are taken to differ.
FREQUENT_SHARE = 0.01  # A filtered column with many values lists those above this, and those that the code names.
MAX_CHEAP_VALUES = 10_000  # A filtered column with more is counted in a draw of its rows.
DRAWN_ROWS = 1_000_000
PATTERN_ROWS = 200_000  # Patterns are tested in a draw of so many rows.
MAX_SEARCHED_LENGTH = 1000
MAX_BINS = 50_000
MIN_HISTOGRAM_ROWS = 1000
HISTOGRAM_ERROR = 0.02  # The rows from any value on are within this share, as far as the lines allow.
NOTED_ERROR = 0.1
HISTOGRAM_LINES = 20
PARTITION_LINES = 40
ALL_PARTITIONS = 31  # So few each get a line, and so do the latest of more.
LATEST_PARTITIONS = 14
MAX_SPIKES = 4
MAX_ID_CANDIDATES = 8
ID_SHARE = 0.8
ID_TYPES = ("bigint", "int", "string", "timestamp")
TEXT_TYPES = ("string", "varchar", "char")
INTEGER_BITS = {"tinyint": 8, "smallint": 16, "int": 32, "bigint": 64}
EPOCH = datetime.datetime(1970, 1, 1)
DATE_TEXT = (
    r"\d{4}(?:-\d\d(?:-\d\d(?:-\d\d| \d\d:\d\d:\d\d|T\d\d:\d\d:\d\dZ?)?)?|/\d\d/\d\d|_\d\d_\d\d)"
    r"|(?:19|20|99)\d{4}(?:\d\d(?:\d\d(?:\d{4})?)?)?"
)
DATE_PARTS = ("y|yr|yyyy|.*year", "m|mm|mon|.*month", "d|dd|.*day|.*day_?of_?month", "h|hh|hr|.*hour")
COMPLEX_TYPES = ("array", "map", "struct", "variant")
LOGIN_ADVICE = (
    "The code reads it with credentials, which this cell leaves out. Give this session access to it, "
    'or add them to its "path" or "options" in TABLES (not to its "key"), and run again.'
)

Record = dict[str, Any]
Key = tuple[int, ...]


class Bin(NamedTuple):
    """The rows from one value to another. They cover the number line from `start` up to `end`."""

    start: float
    end: float
    first: str
    last: str
    rows: int
    files: int = 0


def cause_of(error: Exception) -> str:
    """One line of the error, without the credentials of a URL that it may repeat."""
    lines = str(getattr(error, "java_exception", None) or error).strip().splitlines() or [type(error).__name__]
    return re.sub(r"(jdbc:|://(?=\S*:\S*@)|\?(?=\S+=))\S+", r"\1...", lines[0])[:300]


def condition_of(error: Exception) -> str:
    """The name of the error without its message, which may quote the row that caused it."""
    names = re.findall(r"\[([A-Z]+_[A-Z_.]+)\] [A-Z]|(\w+(?:Exception|Error)):", str(error)) or [
        ("", type(error).__name__)
    ]
    name = next((condition for condition, _ in names if condition), names[-1][1])
    return f'Spark gave {name}. With VALUES = "literal", the cell prints its message.'


def backticked(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def ddl_of(kind: T.DataType) -> str:
    if isinstance(kind, T.StructType):
        names = [name if re.fullmatch(r"\w+", name) else backticked(name) for name in kind.names]
        return "struct<" + ",".join(f"{name}:{ddl_of(field.dataType)}" for name, field in zip(names, kind)) + ">"
    if isinstance(kind, T.ArrayType):
        return f"array<{ddl_of(kind.elementType)}>"
    if isinstance(kind, T.MapType):
        return f"map<{ddl_of(kind.keyType)},{ddl_of(kind.valueType)}>"
    return kind.simpleString()


def as_text(column: Column, kind: str) -> Column:
    """Exact, and the same in every time zone. `spelled` finishes a timestamp."""
    if kind == "timestamp":
        return F.unix_micros(column).cast("string")
    return F.hex(column) if kind == "binary" else column.cast("string")


def spelled(text: Optional[str], kind: str) -> Optional[str]:
    if text is None or VALUES == "none" or len(text) > MAX_VALUE_LENGTH:
        return None
    if kind != "timestamp":
        return text
    try:
        return str(EPOCH + datetime.timedelta(microseconds=int(text)))
    except OverflowError:
        return None


def rounded_outward(low: int, high: int, steps: int, least: float, most: float) -> list[int]:
    """Round numbers strictly outside the range, but within the limits. A step of 1 would give the values away."""
    fitting = (high - low) // steps
    power = 10 ** (len(str(fitting)) - 1)
    step = max([2] + [size for size in (power, 2 * power, 5 * power) if size <= fitting])
    return [int(max((low - 1) // step * step, least)), int(min((high // step + 1) * step, most))]


def rounded_range(bounds: list[str], kind: str, rows: int) -> list[str]:
    """A column's extreme is somebody's salary or birth date. A few rows, or a type without an order, give no range."""
    steps = min(RANGE_STEPS, rows // ROWS_PER_STEP)
    digits = re.fullmatch(r"decimal\((\d+),(\d+)\)", kind)
    # Numbers that are not finite, and years past 9999, cannot be read.
    with contextlib.suppress(ValueError, OverflowError):
        if steps and kind.startswith(("date", "timestamp")):
            unit = datetime.timedelta(days=1) if kind == "date" else datetime.timedelta(seconds=1)
            moments = [datetime.datetime.fromisoformat(text[:19]) for text in bounds]
            low, high, first, last = ((moment - EPOCH) // unit for moment in (*moments, EPOCH.min, EPOCH.max))
            ends = [EPOCH + end * unit for end in rounded_outward(low, high, steps, first, last)]
            return [str(end.date() if kind == "date" else end) for end in ends]
        if steps and (digits or kind in (*INTEGER_BITS, "float", "double")):
            smallest, largest = map(Fraction, bounds)
            if digits:
                exponent, most = -int(digits[2]), 10 ** int(digits[1]) - 1
            elif kind in INTEGER_BITS:
                exponent, most = 0, 2 ** (INTEGER_BITS[kind] - 1) - 1
            else:
                exponent, most = math.floor(math.log10(largest - smallest or abs(largest) or 1)) - 4, math.inf
            low, high = (round(bound / Fraction(10) ** exponent) for bound in (smallest, largest))
            least = 0 if smallest >= 0 else -most - (kind in INTEGER_BITS)
            units = rounded_outward(low, high, steps, least, most if largest > 0 else 0)
            return [format(Decimal(f"{end}e{exponent}"), "f") for end in units]
    return []


def read_table(session: SparkSession, table: Record) -> DataFrame:
    place = table.get("table") or table.get("path") or table["dbtable"]
    if "table" in table:
        return session.table(place)
    reader = session.read.options(**table.get("options", {}))
    if "dbtable" in table and "format" in table:
        return reader.load(format=table["format"])
    if "dbtable" in table:
        if not JDBC_OPTIONS:
            raise ValueError("It is read over JDBC. Fill in JDBC_OPTIONS, and run again.")
        return reader.format("jdbc").options(**JDBC_OPTIONS).option("dbtable", place).load()
    return reader.load(place, format=table.get("format"), schema=table.get("schema"))


def read_through_glue(session: SparkSession, table: Record) -> Optional[DataFrame]:
    """A Glue job reaches its catalog, and the connections behind it, even where Spark's own catalog does not."""
    with contextlib.suppress(Exception):
        database, name = (part.strip("`") for part in table["table"].split("."))
        glue = importlib.import_module("awsglue.context").GlueContext(session.sparkContext)
        frame: DataFrame = glue.create_dynamic_frame.from_catalog(database=database, table_name=name).toDF()
        return frame
    return None


def layout_of(session: SparkSession, table: Record, frame: DataFrame) -> Record:
    """The format, partitions and buckets, and a Delta table's files."""
    if "glue" in table:
        return {}
    layout: Record = {"format": table.get("format", "jdbc"), "partitionedBy": []}
    if "path" in table:
        layout["format"] = table.get("format") or session.conf.get("spark.sql.sources.default")
    if "table" in table:
        rows = [(row[0].strip(), row[1]) for row in session.sql(f"DESCRIBE EXTENDED {table['table']}").collect()]
        names = [name for name, _ in rows[len(frame.columns) :]]
        details = dict(rows[len(frame.columns) :])
        layout["format"] = details.get("Provider", "").lower() or None
        if "# Partition Information" in names:
            listed = names[names.index("# Partition Information") + 2 :] + [""]
            layout["partitionedBy"] = [name for name in listed[: listed.index("")] if name in frame.columns]
        if "Num Buckets" in details:
            quoted = re.findall(r"`((?:[^`]|``)*)`", details["Bucket Columns"])
            columns = [name.replace("``", "`") for name in quoted]
            layout["bucketedBy"] = {"columns": columns, "buckets": int(details["Num Buckets"])}
    if layout["format"] == "delta":
        name = table.get("table") or "delta." + backticked(table["path"])
        detail = session.sql(f"DESCRIBE DETAIL {name}").collect()[0]
        layout.update(files=detail.numFiles, bytes=detail.sizeInBytes, partitionedBy=detail.partitionColumns)
    elif "path" in table and "_metadata" not in frame.columns:
        for (path,) in frame.select("_metadata.file_path").limit(1).collect():
            folders = {name.lower() for name in re.findall(r"/([^/=]+)=", path)}
            layout["partitionedBy"] = [name for name in frame.columns if name.lower() in folders]
    return layout


def count_bins(frame: DataFrame, bins: list[Column], totals: list[Column]) -> list[Any]:
    """Groups the rows by each expression, all in one job. It gives each one's number of values, and its groups."""
    tagged = [F.struct(F.lit(tag).alias("tag"), text.alias("text")) for tag, text in enumerate(bins)]
    groups = frame.select("*", F.inline(F.array(*tagged))).groupBy("tag", "text").agg(*totals)
    listed = F.slice(F.collect_list(F.struct(*groups.columns[1:])), 1, MAX_BINS + 1)
    found = groups.groupBy("tag").agg(F.count("text").alias("values"), listed.alias("groups"))
    by_tag = {summary.tag: summary for summary in found.collect()}
    return [by_tag.get(tag) for tag in range(len(bins))]


def date_positions(texts: list[str]) -> Optional[list[int]]:
    """Numbers dates that are all spelt alike by their month, day or second."""
    if len({re.sub(r"\d", "0", text) for text in texts}) != 1 or not re.fullmatch(DATE_TEXT, texts[0]):
        return None
    positions = []
    for text in texts:
        digits = re.sub(r"\D", "", text)
        year, month, day, hour, minute, second = (
            int(part) for part in re.findall("^....|..", digits + "0100000000"[len(digits) - 6 :])[:6]
        )
        try:
            moment = datetime.datetime(year, month, day, hour, minute, second)
        except ValueError:
            return None
        positions.append(year * 12 + month if len(digits) == 6 else (moment - EPOCH) // datetime.timedelta(seconds=1))
    return positions


def value_bins(groups: list[Any], kinds: list[str], takes_numbers: bool) -> list[Bin]:
    """A bin for each value, if they are dates in any spelling or whole numbers."""
    texts = [spelled(group.text, kinds[0]) or "" for group in groups]
    dates = ["-".join(part.zfill(2) for part in text.split("/")) for text in texts] if len(kinds) > 1 else texts
    positions = date_positions(dates)
    if positions and (kinds[0] not in INTEGER_BITS or len(kinds) > 1 or len(texts[0]) > 6):
        # Days are a multiple of 86,400 seconds apart.
        step = next(step for step in (86_400, 3600, 60, 1) if all((at - positions[0]) % step == 0 for at in positions))
    elif takes_numbers and len(kinds) == 1 and kinds[0] in INTEGER_BITS:
        positions, step = [int(text) for text in texts], 1
    else:
        return []
    return sorted(
        Bin(at, at + step, text, text, group.rows, group.asDict().get("files", 0))
        for at, text, group in zip(positions, texts, groups)
    )


def cuts_of(bins: list[Bin], is_partitions: bool) -> tuple[list[int], float]:
    """
    Where the runs start, and their error. A run spreads its rows evenly, so it is cut where that is furthest from the
    truth for a filter that keeps all from there on. `partition-rows.ts` does the same for local files.
    """
    count = len(bins)
    if is_partitions and count <= ALL_PARTITIONS:
        return list(range(count + 1)), 0
    below = [0, *itertools.accumulate(each.rows for each in bins)]
    total = below[-1]

    @functools.cache
    def worst(first: int, stop: int) -> tuple[float, int]:
        start = bins[first].start
        slope = (below[stop] - below[first]) / (bins[stop - 1].end - start)
        errors = [(0.0, first)]
        for at in range(first + 1, stop):
            off = max(
                abs(below[first] + slope * (edge - start) - below[at]) for edge in (bins[at - 1].end, bins[at].start)
            )
            errors.append((off / min(total - below[at] + total / 500, below[at] + total / 50), at))
        return max(errors)

    cuts = [0, *range(count - LATEST_PARTITIONS * is_partitions, count + 1)]
    lines = PARTITION_LINES - 2 * MAX_SPIKES if is_partitions else HISTOGRAM_LINES
    while True:
        error, at = max(worst(*run) for run in zip(cuts, cuts[1:]))
        if error <= HISTOGRAM_ERROR or len(cuts) > lines:
            break
        cuts = sorted([*cuts, at])
    spikes = [
        (bins[at].rows, at)
        for first, stop in zip(cuts, cuts[1:])
        for at in range(first, stop)
        if is_partitions and bins[at].rows >= 2 * (below[stop] - below[first]) / (stop - first)
    ]
    return sorted({*cuts, *(at + side for _, at in sorted(spikes)[-MAX_SPIKES:] for side in (0, 1))}), error


def histogram_of(names: list[str], bins: list[Bin], is_partitions: bool) -> Record:
    """Each bucket is its first and last value, its number of values, its rows and its files. 0 is unknown."""
    cuts, error = cuts_of(bins, is_partitions) if bins else ([], 0)
    is_counted = all(each.first == each.last for each in bins)
    runs = [bins[first:stop] for first, stop in zip(cuts, cuts[1:])]
    buckets = [
        [
            run[0].first,
            run[-1].last,
            len(run) * is_counted,
            sum(each.rows for each in run),
            sum(each.files for each in run),
        ]
        for run in runs
    ]
    return {"histogram": names, "buckets": buckets, "error": round(error, 2) if error > NOTED_ERROR else None}


def date_columns(partitions: list[str]) -> list[str]:
    """The partition columns that spell a date together: a year and a month, and perhaps a day and an hour."""
    found = [next((name for name in partitions if re.fullmatch(part, name, re.IGNORECASE)), "") for part in DATE_PARTS]
    names = list(itertools.takewhile(bool, found))
    return names if len(names) > 1 else []


def count_rows(frame: DataFrame, table: Record, entry: Record) -> tuple[dict[str, Record], list[Record]]:
    """The first pass, which reads no data column: rows and files, in all and in each partition."""
    partitions = entry.get("partitionedBy", [])
    kinds = dict(frame.dtypes)
    groups = [as_text(F.col(backticked(name)), kinds[name]).alias(f"p{index}") for index, name in enumerate(partitions)]
    totals = [F.sum("count").alias("rows")]
    if entry.get("format") not in (None, "delta", "iceberg", "jdbc") and "_metadata" not in frame.columns:
        # Only a source of files has this column. Spark Connect finds that out when it is asked for the schema.
        with contextlib.suppress(Exception):
            file = [F.col("_metadata.file_path").alias("path"), F.col("_metadata.file_size").alias("size")]
            if frame.select(file).columns:
                groups += file
                totals += [F.count("path").alias("files"), F.sum("size").alias("bytes")]
    grouped = frame.select(groups)
    dated = date_columns(partitions)
    # Longer dates come first. A `day` that holds a whole date is no part of one.
    ordered = [dated[:length] for length in range(len(dated), 1, -1)] + [[name] for name in partitions]
    texts = [[F.col(f"p{partitions.index(name)}") for name in names] for names in ordered]
    joined = [functools.reduce(lambda a, b: F.concat(a, F.lit("/"), b), parts) for parts in texts]
    whole, *summaries = count_bins(grouped.groupBy(*grouped.columns).count(), [F.lit(""), *joined], totals)
    found = whole.groups[0].asDict() if whole else {"rows": 0, "files": 0 if len(totals) > 1 else None}
    entry.update({name: value for name, value in found.items() if name != "text" and value is not None})

    used = {
        name.lower()
        for name in itertools.chain(*table.get("keys", []), table.get("grouped", []), table.get("tested", []))
    }
    counts: dict[str, Record] = {}
    histograms = []
    taken: set[str] = set()
    for names, summary in zip(ordered, summaries):
        values = summary["values"] if summary else 0
        present = [group for group in summary.groups if group.text is not None] if summary else []
        if len(names) == 1:
            counts[names[0]] = {"distinct": values}
            if values == len(present):
                counts[names[0]]["allNulls"] = entry["rows"] - sum(group.rows for group in present)
        # A small partition's value may be somebody's own.
        least = {"hashed": MIN_NAMED_ROWS, "literal": 0, "none": math.inf}[VALUES]
        is_shown = 0 < values == len(present) and entry["rows"] >= least * values and taken.isdisjoint(names)
        bins = value_bins(present, [kinds[name] for name in names], names[0].lower() in used) if is_shown else []
        taken.update(names if bins else [])
        histograms.append(histogram_of(names, bins, is_partitions=True))
    return counts, histograms


def planner_size(session: SparkSession, frame: DataFrame, file_bytes: Optional[int]) -> Record:
    """The size that the planner starts from. Spark prints it rounded, so the files' size stands in where they agree."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        frame.explain("cost")
    plan = printed.getvalue()
    number, prefix = re.findall(r"Statistics\(sizeInBytes=([\d.E+]+) ([KMGTPE]?)i?B", plan)[0]
    unit = 1024 ** " KMGTPE".index(prefix or " ")
    if float(number) * unit >= 2**62:
        return {"analyzed": False}
    factor = 1.0
    with contextlib.suppress(Exception):
        factor = float(session.conf.get("spark.sql.sources.fileCompressionFactor") or 1)
    agrees = file_bytes is not None and any(
        abs(file_bytes * scale - float(number) * unit) <= 0.05 * unit + 1 for scale in (1, factor)
    )
    if agrees or (file_bytes is not None and "InMemoryRelation" in plan):
        return {"analyzed": True}
    return {"analyzed": True, "bytes": round(float(number) * unit)}


def summarize(
    frame: DataFrame, entry: Record, columns: list[Record], keys: set[int], counted: set[int], ranged: set[int]
) -> int:
    """The second pass: lengths, NULLs, ranges, rough counts, and ids that a salt could hash. Returns the rows read."""
    others = [index for index, column in enumerate(columns) if column["type"] in ID_TYPES and index not in keys]
    guessed = (counted - keys) | set(others[:MAX_ID_CANDIDATES] if entry["rows"] >= MIN_LARGE_ROWS else [])
    wanted = {(-1, "rows"): F.count(F.lit(1))}
    for index, column in enumerate(columns):
        value, kind = F.col(f"c{index}"), column["type"]
        has_length = kind.startswith((*TEXT_TYPES, "binary"))
        if has_length:
            wanted[index, "avgLength"] = F.round(F.avg(F.octet_length(value)), 1)
        if index in keys | guessed:
            wanted[index, "nulls"] = F.count_if(value.isNull())
        if index in guessed:
            wanted[index, "distinct"] = F.approx_count_distinct(value)
        if index in ranged and not has_length and "filter" not in entry:
            wanted[index, "min"] = as_text(F.min(value), kind)
            wanted[index, "max"] = as_text(F.max(value), kind)
    rows, *found = frame.agg(*wanted.values()).collect()[0]
    for (index, field), value in zip(list(wanted)[1:], found):
        columns[index][field] = spelled(value, columns[index]["type"]) if field in ("min", "max") else value
    for index in guessed:
        column = columns[index]
        column["distinct"] = min(column["distinct"], rows - column["nulls"])
        if column["distinct"] > ID_SHARE * rows and entry["rows"] >= MIN_LARGE_ROWS:
            # An estimate must not pass for proof that the column is unique.
            most = entry["rows"] - column["nulls"] * entry["rows"] // rows - 1
            column["distinct"] = min(column["distinct"] * entry["rows"] // rows, most)
        elif index not in counted:
            del column["distinct"], column["nulls"]
    return int(rows)


def round_ranges(entry: Record, columns: list[Record]) -> None:
    """Pruning needs the first and the last partition exactly, and a large partition's value is no one's own."""
    for column in columns:
        is_partition = column["column"] in entry.get("partitionedBy", [])
        if "min" in column and not (is_partition and entry["rows"] >= MIN_NAMED_ROWS * column["distinct"]):
            bounds = [column.pop("min"), column.pop("max")]
            if None not in bounds:
                column.update(
                    zip(("min", "max"), rounded_range(bounds, column["type"], entry["read"] - column["nulls"]))
                )


def least_hot_rows(entry: Record, is_paired: bool) -> float:
    """How many of the rows that were read a value needs before it can matter to a prediction."""
    heavy = 0 if VALUES == "literal" else min(HEAVY_ROWS * entry.get("sample", 1), HEAVY_SHARE * entry["read"])
    least = max(MIN_HOT_SHARE * entry["read"], heavy)
    # A few versions of a key are no share of their table, but each is compared with all that key's facts.
    versions = max(MIN_PAIRED_SHARE * entry["read"], MIN_NAMED_ROWS * entry.get("sample", 1))
    return float(min(least, versions) if is_paired else least)


def count_keys(
    frame: DataFrame,
    columns: list[Record],
    keys: dict[Key, float],
    least: dict[Key, float],
    named: dict[Key, list[int]],
) -> dict[int, Any]:
    """The third pass counts all keys in one shuffle, each in its share of the rows. Only frequent values come back."""
    tagged = []
    for tag, (key, share) in enumerate(keys.items()):
        parts = [as_text(F.col(f"c{index}"), columns[index]["type"]) for index in key]
        if share < 1:
            parts = [F.when(F.col("draw") < share, part) for part in parts]
        tagged.append(F.struct(F.lit(tag).alias("tag"), F.array(*parts).alias("parts")))
    if min(keys.values()) < 1:
        # The seed differs from the sample's, or the same draws would pick both.
        frame = frame.withColumn("draw", F.rand(seed=1_000_003)).where(F.col("draw") < max(keys.values()))
    values = frame.select(F.inline(F.array(*tagged))).where(F.expr("forall(parts, part -> part IS NOT NULL)"))
    count = F.col("count")
    reads_as = {
        kind: F.expr(f"try_cast(parts[0] AS {kind}) IS NOT NULL") for kind in ("double", "timestamp", "boolean", "date")
    }
    is_named = F.lit(False)
    for tag, key in enumerate(keys):
        if named.get(key):
            is_named |= (F.col("tag") == tag) & F.hash(F.lower(F.trim(F.col("parts")[0]))).isin(named[key])
    details = F.struct(
        count.alias("rows"),
        F.substring(F.col("parts")[0], 1, MAX_VALUE_LENGTH + 1).alias("value"),
        F.hash(F.col("parts")[0]).alias("hash"),
        (reads_as["double"] | reads_as["timestamp"] | reads_as["boolean"]).alias("typed"),
        (reads_as["date"] | F.expr("parts[0] <> trim(parts[0])")).alias("unhashable"),
        is_named.alias("named"),
    )
    floors = F.array(
        *[F.lit(float(least[key] and max(MIN_HOT_ROWS, least[key] * share))) for key, share in keys.items()]
    )
    frequent = F.when(count >= floors[F.col("tag")], details)
    counted = values.groupBy("tag", "parts").count().groupBy("tag")
    summaries = counted.agg(
        F.sum(count).alias("rows"),
        F.count(count).alias("values"),
        F.count_if(count == 1).alias("singles"),
        F.slice(F.sort_array(F.collect_list(frequent), asc=False), 1, MAX_HOT_VALUES).alias("top"),
        F.slice(F.sort_array(F.collect_list(F.when(is_named, details)), asc=False), 1, 2 * MAX_HOT_VALUES).alias(
            "named"
        ),
    )
    return {summary.tag: summary for summary in summaries.collect()}


def hot_record(hot: Any, rows: int, kind: str, entry: Record, is_few: bool) -> Record:
    """Names a hot value by itself, by its hash, or not at all. A rare one has a name only where the code gives it."""
    if VALUES == "hashed":
        # Text that reads as another type stays, since a join may compare it as that type.
        is_free_text = kind.startswith(TEXT_TYPES) and not hot.typed and hot.value.strip()
        is_known = kind == "boolean" or (hot.named and (is_free_text or is_few))
        if (rows < MIN_NAMED_ROWS * entry.get("sample", 1) and not is_known) or kind == "binary":
            return {"rows": rows}
        if is_free_text:
            # A fix tests the hash of trimmed text. Spark reads any text that starts with a date as that date.
            return {"rows": rows} if hot.unhashable else {"hash": hot.hash, "rows": rows}
    return {"value": spelled(hot.value, kind), "rows": rows}


def hot_values(summary: Any, least: float) -> list[Any]:
    """A value is hot if it has twice the rows of the average value below it, by more than chance would give."""
    hot = [value for value in summary.top if value.rows >= least]
    while hot:
        mean = (summary.rows - sum(value.rows for value in hot)) / max(summary["values"] - len(hot), 1)
        if hot[-1].rows >= 2 * mean + 5 * mean**0.5:
            break
        hot.pop()
    return hot


def describe_key(
    column: Record, summary: Any, share: float, entry: Record, least: float, is_tested: bool, is_key: bool
) -> list[str]:
    """Lists the hot values, and for a filter those that it names, or all of a few. Returns them as they were counted."""
    rows, values = summary.rows, summary["values"]
    # The rows that were drawn stand for all that have a value.
    scale = (entry["read"] - column["nulls"]) / rows
    is_few = is_tested and values == len(summary.top)
    hot = hot_values(summary, max(MIN_HOT_ROWS, least * share))
    mean = (rows - sum(value.rows for value in hot)) / max(values - len(hot), 1)
    asked = summary.top if is_few else [value for value in summary.named if abs(value.rows - mean) > mean / 10]
    column["hot"], listed = [], []
    for value in hot + [value for value in asked if value not in hot]:
        record = hot_record(value, round(value.rows * scale), column["type"], entry, is_few)
        # A share with no name tells a filter nothing, and is better off among the other values.
        if record.get("value") is not None or "hash" in record or (value in hot and is_key):
            column["hot"].append(record)
            listed.append(value)
    other_rows, others = rows - sum(value.rows for value in listed), values - len(listed)
    share_read = entry["read"] / entry["rows"]
    if share < 1:
        # The second pass has seen more rows, but its count is rough. Where no value is rare, the draw has missed none.
        others = max(others, column["distinct"] - len(listed)) if summary.singles else others
    elif share_read < 1 and others:
        # Haas and Stokes's first-order jackknife, on the values that are not hot.
        others = round(others / (1 - (1 - share_read) * min(summary.singles / other_rows, 1)))
    column["distinct"] = len(listed) + others
    if share_read < 1 and not is_key:
        # An estimate must not pass for proof that the column is unique.
        column["distinct"] = max(
            len(listed), min(column["distinct"], int((entry["read"] - column["nulls"]) / share_read) - 1)
        )
    return [value.value for value in listed]


def binning(value: Column, column: Record) -> Optional[tuple[Column, Any]]:
    """Text that puts a value in its bin, and a function that makes bins of such groups. All bounds are round."""
    kind, ends = column["type"], [column.get("min") or "", column.get("max") or ""]
    if (
        kind == "date"
        or kind.startswith(TEXT_TYPES)
        or (kind in INTEGER_BITS and len(ends[0]) == 8 and date_positions(ends))
    ):
        text = value.cast("string")
        return F.when(text.rlike(f"^(?:{DATE_TEXT})$"), text).otherwise("?"), lambda groups: value_bins(
            groups, [kind], False
        )
    # Numbers that are not finite, years past 9999, and types without an order cannot be read.
    with contextlib.suppress(ValueError, OverflowError):
        if kind.startswith("timestamp"):
            first, last = (datetime.datetime.fromisoformat(text[:19]) for text in ends)
            seconds = 3600 if last - first < datetime.timedelta(hours=MAX_BINS) else 86_400
            day = F.unix_date(F.to_date(value)).cast("bigint")
            since = F.unix_seconds(value) if kind == "timestamp" else day * 86_400 + F.hour(value) * 3600

            def time_bin(group: Any) -> Bin:
                start = int(group.text) * seconds
                first, last = (str(EPOCH + datetime.timedelta(seconds=at)) for at in (start, start + seconds - 1))
                return Bin(start, start + seconds, first, last, group.rows)

            return F.floor(since / seconds).cast("string"), lambda groups: sorted(map(time_bin, groups))
        # A bin is a hundredth of the range at most, and near 0 it is two digits wide.
        widest = math.floor(math.log10(Fraction(ends[1]) - Fraction(ends[0]))) - 2
        digits = re.fullmatch(r"decimal\(\d+,(\d+)\)", kind)
        finest = 0 if kind in INTEGER_BITS else -int(digits[1]) if digits else widest - 9
        number = value.cast("double")
        own = F.coalesce(F.floor(F.log10(F.abs(number))) - 1, F.lit(finest))
        exponent = F.greatest(F.lit(finest), F.least(F.lit(widest), own))

        def number_bin(group: Any) -> Bin:
            start = Decimal(group.text)
            end = start + Decimal(1).scaleb(int(group.text.split("e")[1]))
            return Bin(float(start), float(end), f"{start:f}", f"{end - (kind in INTEGER_BITS):f}", group.rows)

        # The small addend keeps 0.29 / 0.01 from falling just short of 29.
        units = F.floor(number / F.pow(F.lit(10.0), exponent) + 1e-9)
        return F.concat_ws("e", units.cast("string"), exponent.cast("string")), lambda groups: sorted(
            map(number_bin, groups)
        )
    return None


def without_rare(buckets: list[list[Any]], least: int) -> list[list[Any]]:
    """The bounds of a few rows are somebody's own. Those rows count in the run before them, or else in the first."""
    kept = [list(bucket) for bucket in buckets if bucket[3] >= least]
    at = -1
    for *_, rows, _ in buckets if kept else []:
        if rows >= least:
            at += 1
        else:
            kept[max(at, 0)][3] += rows
    return kept


def column_histogram(column: Record, bins: list[Bin]) -> Record:
    """The outermost rows are somebody's own, so they are known only to lie within the rounded range."""
    apart: list[Bin] = []
    for each in bins:
        if apart and each.start < apart[-1].end:
            before = apart.pop()
            last = max(before, each, key=lambda part: part.end)
            each = before._replace(end=last.end, last=last.last, rows=before.rows + each.rows)
        apart.append(each)
    least = MIN_NAMED_ROWS if VALUES == "hashed" else 0
    low, high = (
        sum(rows < least for rows in itertools.accumulate(each.rows for each in side)) for side in (apart, apart[::-1])
    )
    inner = apart[low : len(apart) - high]
    # Text is not binned, so one that goes down to the second would give single rows' times as bounds.
    is_exact = column["type"].startswith(TEXT_TYPES) and any(len(re.sub(r"\D", "", each.first)) > 10 for each in inner)
    if is_exact and sum(each.rows for each in inner) < least * len(inner):
        inner = []
    record = histogram_of([column["column"]], inner, is_partitions=False)
    record["buckets"] = without_rare(record["buckets"], least)
    buckets, is_date = record["buckets"], column["type"].startswith(("date", "timestamp"))
    is_number = bool(inner) and not is_date and not date_positions([inner[0].first, inner[-1].last])
    if is_number and len(buckets) == 1:
        return {**record, "buckets": []}
    if buckets and "min" in column and (is_date or is_number):
        order = str if is_date else Decimal
        for end, edge, outer in (
            ("min", buckets[0][0], apart[:low]),
            ("max", buckets[-1][1], apart[len(apart) - high :]),
        ):
            ends = [column[end], edge] if end == "min" else [edge, column[end]]
            if outer and order(ends[0]) <= order(ends[1]):  # type: ignore[operator]
                buckets.insert(0 if end == "min" else len(buckets), [*ends, 0, sum(each.rows for each in outer), 0])
    return record


def count_histograms(frame: DataFrame, columns: list[Record], listed: dict[int, list[str]]) -> dict[int, list[Bin]]:
    """The fourth pass counts the rows along each ordered column, without the values that are listed already."""
    binned = {index: found for index in listed if (found := binning(F.col(f"c{index}"), columns[index]))}
    texts = []
    for index, (text, _) in binned.items():
        value = as_text(F.col(f"c{index}"), columns[index]["type"])
        texts.append(F.when(~value.isin(listed[index]) if listed[index] else value.isNotNull(), text))
    summaries = count_bins(frame, texts, [F.count(F.lit(1)).alias("rows")]) if texts else []
    return {
        index: bins_of([group for group in summary.groups if group.text is not None])
        for (index, (_, bins_of)), summary in zip(binned.items(), summaries)
        if summary and 0 < summary["values"] < MAX_BINS
    }


def matches(value: Column, pattern: Record) -> Column:
    """A `LIKE` whose characters are given only by their places and their hash."""
    text = {"lower": F.lower(value), "upper": F.upper(value)}.get(pattern["fold"], value)
    run = pattern["shape"].strip("%")
    last = F.length(text) - len(run) + 1

    def lies_at(start: Column) -> Column:
        pieces = [text.substr(start + piece.start(), F.lit(len(piece[0]))) for piece in re.finditer("x+", run)]
        return F.hash(F.concat(*pieces)) == F.lit(pattern["text"])

    if not pattern["shape"].startswith("%"):
        return (last >= 1 if pattern["shape"].endswith("%") else last == 1) & lies_at(F.lit(1))
    if not pattern["shape"].endswith("%"):
        return (last >= 1) & lies_at(last)
    return (last >= 1) & F.exists(F.sequence(F.lit(1), F.least(last, F.lit(MAX_SEARCHED_LENGTH))), lies_at)


def count_patterns(
    frame: DataFrame, value: Column, column: Record, patterns: list[Record], listed: list[str], read: int
) -> list[Record]:
    """Finds the listed values that match each pattern, and the share of the other rows that does."""
    share = min(1.0, PATTERN_ROWS / max(read - column["nulls"], 1))
    is_listed = value.isin(listed) if listed else F.lit(False)
    texts = frame.where(value.isNotNull() & (is_listed | (F.rand(seed=1_000_033) < share))).groupBy(value).count()
    counts = [F.sum(F.when(matches(value, pattern), F.col("count")).otherwise(0)) for pattern in patterns]
    found = texts.groupBy(F.when(is_listed, F.hash(value))).agg(F.sum("count"), *counts)
    groups = {row[0]: row[1:] for row in found.collect()}
    rows, *matched = groups.pop(None, [0] * (1 + len(patterns)))
    hashes = [record["hash"] for record in column["hot"] if record.get("hash") in groups]
    # A draw cannot show that no row matches, or that all do.
    margin = 0.5 if share < 1 else 0
    return [
        {
            "hash": pattern["hash"],
            "hot": [each for each in hashes if groups[each][at + 1]],
            "others": min(max(matched[at], margin), rows - margin) / rows if rows else 0,
        }
        for at, pattern in enumerate(patterns)
    ]


def measure_columns(
    frame: DataFrame, table: Record, entry: Record, columns: list[Record], covered: set[str]
) -> list[Record]:
    """The counts are of the rows that were read, which the entry gives as `read`. `covered` have histograms already."""
    if table.get("where"):
        frame, entry["filter"] = frame.where(WHERE), WHERE
    share = max(SAMPLE, MIN_LARGE_ROWS / max(entry["rows"], 1))
    if share < 1:
        frame, entry["sample"] = frame.sample(fraction=float(share), seed=1), share
    frame = frame.toDF(*[f"c{index}" for index in range(len(columns))])
    # A slice says nothing of the columns that it was cut by.
    sliced = entry.get("partitionedBy", []) if "filter" in entry else []
    usable = {
        column["column"].lower(): index
        for index, column in enumerate(columns)
        if not column["type"].startswith(COMPLEX_TYPES) and column["column"] not in sliced
    }
    written = [tuple(usable[name.lower()] for name in key if name.lower() in usable) for key in table.get("keys", [])]
    singles = {index for key in written for index in key}
    joined = sorted({(index,) for index in singles} | set(filter(None, written)), key=lambda key: (len(key), key))

    def places(names: list[str]) -> set[int]:
        return {usable[name.lower()] for name in names if name.lower() in usable}

    # A join's keys are counted in every row, since a fix may rely on their being unique. No fix relies on another step's.
    grouped = places(table.get("grouped", [])) - singles
    values = entry["rows"] * min(share, 1) * len(grouped)
    drawn = min(1.0, MAX_GROUPED_VALUES / max(values, 1))
    keys: dict[Key, float] = dict.fromkeys(joined, 1.0)
    keys.update({(index,): drawn for index in sorted(grouped)})
    exact = singles | grouped if drawn == 1 else singles

    named: dict[Key, list[int]] = {
        (index,): hashes for name, hashes in table.get("tested", {}).items() for index in places([name])
    }
    filtered = places(table.get("filtered", [])) | {index for (index,) in named}
    is_narrow = "compared" in table and len(columns) <= MAX_DEDUPLICATED
    counted = filtered | grouped | (set(usable.values()) if is_narrow else places(table.get("counted", [])))
    needed = places(table.get("ranged", []) + entry.get("partitionedBy", []))
    ranged = singles | grouped | (filtered if VALUES == "literal" else filtered & needed)

    entry["read"] = read = summarize(frame, entry, columns, exact, counted, ranged)
    if read == 0 and entry["rows"] > 0:
        raise ValueError("The filter leaves none of its rows.")
    paired = places(table.get("paired", []))
    least = {key: least_hot_rows(entry, paired.issuperset(key)) for key in keys}
    tested = {
        key: hashes for key, hashes in named.items() if VALUES != "none" and columns[key[0]]["column"] not in covered
    }
    only_tested = [key for key in tested if key not in keys]
    for key in only_tested:
        is_cheap = columns[key[0]]["distinct"] <= MAX_CHEAP_VALUES
        keys[key], least[key] = 1.0 if is_cheap else min(1.0, DRAWN_ROWS / read), FREQUENT_SHARE * read
    # The second pass has a rough count, which is close for so few values.
    few = {key: 0.0 for key in tested if columns[key[0]].get("distinct", math.inf) <= 2 * MAX_HOT_VALUES}
    summaries = count_keys(frame, columns, keys, {**least, **few}, tested) if keys else {}
    listed: dict[int, list[str]] = {}
    for tag, key in enumerate(keys):
        summary, column = summaries.get(tag), columns[key[0]]
        if len(key) == 1 and summary:
            listed[key[0]] = describe_key(
                column, summary, keys[key], entry, least[key], key in tested, key not in only_tested
            )
        elif len(key) == 1:
            column.update(distinct=column.get("distinct", 0), hot=[])
        names = [columns[index]["column"] for index in key]
        if summary and key not in only_tested and summary["values"] < summary.rows:
            entry.setdefault("repeated", []).append(names)
        elif summary and key not in only_tested and summary["values"] == entry["rows"]:
            entry.setdefault("unique", []).append(names)

    for index, texts in listed.items():
        column = columns[index]
        patterns = [each for each in table.get("patterns", []) if index in places([each["column"]])]
        is_short = (column.get("avgLength") or 0) <= MAX_VALUE_LENGTH
        if patterns and (index,) in tested and column["type"].startswith(TEXT_TYPES) and is_short:
            column["patterns"] = count_patterns(frame, F.col(f"c{index}"), column, patterns, texts, read)

    ordered = [
        index
        for (index,) in named
        if columns[index]["column"] not in entry.get("partitionedBy", [])
        and (index in places(table.get("ordered", [])) or columns[index]["type"] == "date")
    ]
    spread = {
        index: listed[index]
        for index in ordered
        if (index,) in tested and index in listed and len(listed[index]) < columns[index]["distinct"]
    }
    bins = count_histograms(frame, columns, spread) if read >= MIN_HISTOGRAM_ROWS and "filter" not in entry else {}
    if VALUES != "literal":
        round_ranges(entry, columns)
    return [column_histogram(columns[index], bins.get(index, [])) for index in ordered]


def measure_table(session: SparkSession, table: Record, frame: DataFrame, notes: list[str]) -> list[Record]:
    """A step that fails is noted, and costs only its own figures."""

    @contextlib.contextmanager
    def step(what: str, reads_rows: bool = False) -> Any:
        print(f"  {what}", flush=True)
        try:
            yield
        except Exception as error:
            may_quote_a_row = reads_rows and VALUES != "literal" and type(error) is not ValueError
            cause = condition_of(error) if may_quote_a_row else cause_of(error)
            notes.append(f"{table['key']}: could not measure its {what}. {cause}")

    entry: Record = {"table": table["key"]}
    columns: list[Record] = [{"column": field.name, "type": ddl_of(field.dataType)} for field in frame.schema]
    partitions: dict[str, Record] = {}
    histograms: list[Record] = []
    with step("layout"):
        entry.update(layout_of(session, table, frame))
    with step("rows", reads_rows=True):
        partitions, histograms = count_rows(frame, table, entry)
    covered = {name for record in histograms if record["buckets"] for name in record["histogram"]}
    with step("size"):
        file_bytes = entry.get("bytes")
        entry.update(planner_size(session, frame, file_bytes))
        if file_bytes and not 0.9 < entry["bytes"] / file_bytes < 1.1:
            sizes = f"{entry['bytes']:,} bytes, but its files hold {file_bytes:,}"
            notes.append(f"{table['key']}: Spark plans with {sizes}. ANALYZE TABLE renews a stored size.")
    if "rows" in entry:
        with step("columns", reads_rows=True):
            measured = [dict(column) for column in columns]
            histograms += measure_columns(frame, table, entry, measured, covered)
            columns = measured
    for column in columns:
        column.update(partitions.get(column["column"], {}))
        if column["column"] in covered:
            column.pop("hot", None)
    return [entry, *columns, *histograms]


def read_settings(session: SparkSession, notes: list[str]) -> list[Record]:
    records, hidden = [], []
    for key in SETTINGS:
        try:
            records.append({"setting": key, "value": session.conf.get(key)})
        except Exception as error:
            if not re.search("SQL_CONF_NOT_FOUND|NoSuchElement", f"{error!r} {error}"):
                hidden.append(key)
    # Unless it is set, this is the number of the cluster's cores. Spark Connect has no context to ask.
    if not any(record["setting"] == PARALLELISM and record["value"] for record in records):
        with contextlib.suppress(Exception):
            records.append({"setting": PARALLELISM, "value": str(session.sparkContext.defaultParallelism)})
    if hidden:
        notes.append(f"This Spark does not show {len(hidden)} settings: {', '.join(hidden)}.")
    return [record for record in records if record["value"] is not None]


def open_tables(session: SparkSession, notes: list[str]) -> list[tuple[Record, DataFrame]]:
    """Tries the filter before any row is read, since a misspelt one would have every table read whole."""
    opened = []
    for table in TABLES:
        try:
            frame = read_table(session, table)
            if frame.columns:
                opened.append((dict(table), frame))
        except Exception as error:
            through_glue = read_through_glue(session, table)
            if through_glue is not None and through_glue.columns:
                opened.append(({**table, "glue": True}, through_glue))
                continue
            notes.append(f"{table['key']}: could not be read. {cause_of(error)}")
            if "credentials" in table:
                notes.append(f"{table['key']}: {LOGIN_ADVICE}")
    cause = "None has its columns."
    for table, frame in opened:
        try:
            if any(name.lower() in WHERE.lower() for name in frame.columns):
                # Spark Connect checks a filter only when a projection's schema is asked for.
                table["where"] = bool(frame.where(WHERE).select(F.lit(1)).columns)
        except Exception as error:
            cause = cause_of(error)
    if WHERE and opened and not any(table.get("where") for table, _ in opened):
        raise ValueError(f"WHERE fits none of the tables. {cause}")
    return opened


def measure_all(session: SparkSession) -> None:
    notes = [f"{name}: left out, as the code does not spell out its name." for name in LEFT_OUT]
    today = session.sql("SELECT string(current_date())").collect()[0][0]
    records: list[Record] = [{"begin": 1, "date": today, "spark": session.version}]
    records += read_settings(session, notes)
    opened = open_tables(session, notes)
    for number, (table, frame) in enumerate(opened, 1):
        print(f"Measuring table {number} of {len(opened)}: {json.dumps(table['key'])}", flush=True)
        records += measure_table(session, table, frame, notes)
    records += [{"note": note} for note in notes]
    records.append({"end": len(records)})
    print("Copy everything below, and give it to `joinlens stats import`.")
    for record in records:
        print("joinlens-stats", json.dumps({name: value for name, value in record.items() if value is not None}))


measure_all(globals().get("spark") or SparkSession.builder.getOrCreate())
