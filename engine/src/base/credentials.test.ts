import { expect, test } from "vitest";
import { maskCredentials, withoutCredentials } from "./credentials";

const WITH_CREDENTIALS = [
  ["s3a://AKIA:SECRET@lake/events/", "s3a://lake/events/"],
  ["s3a://AKIA:SECRET/a+SECRET@lake/events", "s3a://lake/events"],
  ["s3a://AKIA:12/SECRET@lake/events", "s3a://lake/events"],
  ["s3a://AKIA:SECRET@lake/events@v12", "s3a://lake/events@v12"],
  ["s3a://AKIA:SECRET@lake/t/owner=a@b.com", "s3a://lake/t/owner=a@b.com"],
  ["s3a://k:SECRET@a/x,s3a://k:SECRET@b/y", "s3a://a/x,s3a://b/y"],
  ["mongodb+srv://u:a@SECRET/SECRET@db/x.y?replicaSet=r", "mongodb+srv://db/x.y?replicaSet=r"],
  ["mongodb://u:SECRET@a:27017,b:27017/x.y", "mongodb://a:27017,b:27017/x.y"],
  ["sftp://me@corp.com:SECRET@files/in.csv", "sftp://files/in.csv"],
  ["redis://:SECRET@cache:6379/0", "redis://cache:6379/0"],
  ["ftp://u:a?b#SECRET;c@files/in.csv", "ftp://files/in.csv"],
  ["https://SECRET@git.example/a.csv", "https://git.example/a.csv"],
  ["wasbs://c@acct.example/a.csv?sv=2024&se=2030-01-01T00:00Z&sp=r&sig=a/SECRET=", "wasbs://c@acct.example/a.csv"],
  ["abfss://c@acct.example/a?sig=SECRET&snapshot=7&sv=1", "abfss://c@acct.example/a?snapshot=7"],
  [
    "https://b.example/a?versionId=3&X-Amz-Credential=SECRET&X-Amz-Date=1&X-Amz-Signature=SECRET",
    "https://b.example/a?versionId=3",
  ],
  ["https://b.example/a?AWSAccessKeyId=SECRET&Expires=1&Signature=SECRET", "https://b.example/a"],
  ["https://api.example/rows?table=a&access_token=SECRET&page=2", "https://api.example/rows?table=a&page=2"],
  ["https://api.example/rows?key=SECRETSECRETSECRETSECRET", "https://api.example/rows"],
  ["jdbc:postgresql://db:5432/crm?user=u&password=a@SECRET&ssl=true", "jdbc:postgresql://db:5432/crm?ssl=true"],
  ["jdbc:mysql://u:SECRET@db/crm", "jdbc:mysql://db/crm"],
  ["jdbc:sqlserver://db:1433;user=u@corp;password={a;SECRET};database=crm", "jdbc:sqlserver://db:1433;database=crm"],
  ["jdbc:databricks://db:443;UID=token;PWD=SECRET;", "jdbc:databricks://db:443"],
  ["jdbc:db2://db:50000/crm:password=SECRET;user=u;", "jdbc:db2://db:50000/crm"],
  ["jdbc:teradata://db/DATABASE=crm,PASSWORD=SECRET,TMODE=ANSI", "jdbc:teradata://db/DATABASE=crm,TMODE=ANSI"],
  ["jdbc:oracle:thin:scott/a@SECRET@//db:1521/crm", "jdbc:oracle:thin:@//db:1521/crm"],
];

test.each(WITH_CREDENTIALS)("%s is named and quoted without its credentials", (written, name) => {
  expect(withoutCredentials(written)).toBe(name);
  expect(withoutCredentials(name)).toBe(name);
  const line = `df = load("${written}").join(b)`;
  expect(maskCredentials(line)).not.toContain("SECRET");
  expect(maskCredentials(line)).toMatch(/^df = load\(".*\*\*\*.*"\)\.join\(b\)$/);
  expect(maskCredentials(maskCredentials(line))).toBe(maskCredentials(line));
  expect(maskCredentials(line, true)).toHaveLength(line.length);
});

test.each([
  ["s3a://${key}:${secret}@lake/events", "s3a://lake/events"],
  ["${root}/a.csv?sv=1&sig=SECRET", "${root}/a.csv"],
  ["wasbs://c@acct.example/a.csv?${query}", "wasbs://c@acct.example/a.csv"],
  ["https://api.example/rows?table=a&${sas_token}", "https://api.example/rows?table=a"],
])("%s, which the code does not spell out, is the same table", (written, name) => {
  expect(withoutCredentials(written)).toBe(name);
});

test.each([
  "abfss://container@account.example/events",
  "abfss://container@account.example:443/events@v3",
  "wasbs://container@account.example/owner=a@b.com",
  "oci://bucket@namespace/events",
  "hdfs://namenode:8020/user/a@b.com/events",
  "hdfs://${host}:${port}/user/a@b.com/events",
  "hdfs://[::1]:8020/events@v3",
  "file://C:/Users/a@b.com/events",
  "s3://lake/events/at=10:30/a@b",
  "s3://lake/token=btc/password=set/2024-0?/part-?${n}",
  "https://api.example/rows?table=a&user=7&key=orders&sp=1",
  "https://api.example/rows?${query}",
  "orders@dblink",
])("%s holds none", (name) => {
  expect(withoutCredentials(name)).toBe(name);
  expect(maskCredentials(name)).toBe(name);
});

test.each([
  '.option("password", "SECRET").option("user", "u")',
  `.option('sfPassword', r'a"SECRET')`,
  '.option("password", "a\\"SECRET")',
  'jdbc(url, "t", properties={"user": "u", "password": "a SECRET"})',
  '.options(user="u", password="SECRET")',
  'os.environ["AWS_SECRET_ACCESS_KEY"] = "SECRET"',
  'os.getenv("DB_PASSWORD", "SECRET")',
  'spark.conf.set("fs.s3a.secret.key", "SECRET")',
  '.config(f"fs.azure.account.key.{account}.dfs.example", "SECRET")',
  `.option("kafka.sasl.jaas.config", "Plain required username=\\"u\\" password=\\"SECRET\\";")`,
  "OPTIONS (user 'u', password 'SECRET')",
  "OPTIONS ('fs.s3a.secret.key' = 'SECRET')",
  "read_files('p', awsSecretKey => 'SECRET')",
  "CREATE WIDGET TEXT token DEFAULT 'SECRET'",
  'dict(password="""SECRET""")',
  '.option(key="password", value="SECRET")',
  'conf.setAll([("fs.s3a.secret.key", "SECRET")])',
  '.option("basic.auth.user.info", "SECRET")',
  'connect("host=db password=SECRET user=u")',
  'connect("Password=SECRET;Server=db")',
  'load("jdbc:sqlserver://db;password=a SECRET;database=crm")',
  "SET fs.s3a.secret.key=SECRET; SELECT 1",
])("the secret of %s is masked, and nothing else", (line) => {
  expect(maskCredentials(line)).toBe(line.replace(/(?:a[ \\"]+)?SECRET(?!_)/, "***"));
});

test.each([
  ['load("s3a://" + key + ":" + "SECRET" + "@lake/events")', 'load("s3a://***@lake/events")'],
  ['load("https://b.example/a?sig=" + "SECRET")', 'load("https://b.example/a?sig=***")'],
])("a URL that is put together, as in %s, is masked", (line, masked) => {
  expect(maskCredentials(line)).toBe(masked);
});

test.each([
  'a.join(b, ["token", "id"]).select("password", "name")',
  'a.join(b, a.token == b.token, "left")',
  'a.join(b, "token", "left")',
  'a.join(b, on="token", how="left")',
  `spark.sql("SELECT * FROM a JOIN b ON a.token=b.token")`,
  'a.join(b, "k").where(col("token") == "btc")',
])("%s is quoted whole", (line) => {
  expect(maskCredentials(line)).toBe(line);
});
