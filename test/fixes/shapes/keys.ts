import { python } from "../program";
import { TABLES } from "../tables";
import { ANSI_OFF, BY_VALUE, type Shape, SPLITS, shape } from "./shape";

const onKey = (key: string, refused = [], more = {}) =>
  shape(`a key like ${key}`, python(`result = fact.join(dim, ${JSON.stringify(key)}, "left")`), refused, more);

export const KEYS: Shape[] = [
  ...["s", "code", "day", "ratio"].map((key) => onKey(key)),
  ...["price", "weight"].map((key) => onKey(key, BY_VALUE)),
  onKey("at", BY_VALUE, { conf: { "spark.sql.session.timeZone": "Asia/Tokyo" } }),
  shape(
    "a key with a dot in its name",
    python('result = fact.join(dim, fact["`odd.name`"] == dim["`odd.name`"], "left")'),
  ),
  shape("text against a number", python(`result = fact.join(dim, fact.code == dim.k, "left")`), [], ANSI_OFF),
  shape("a number against text", python(`result = fact.join(dim, fact.k == dim.code, "left")`), [], ANSI_OFF),
  shape("a date against a timestamp", python(`result = fact.join(dim, fact.day == dim.at, "left")`), BY_VALUE),
  shape("a decimal against a double", python(`result = fact.join(dim, fact.price == dim.ratio, "left")`), BY_VALUE),
  shape("a bigint against an int", python('result = fact.join(dim, fact.k == dim["`odd.name`"], "left")')),
  shape("NULLs that match", python(`result = fact.join(dim, fact.n.eqNullSafe(dim.n), "left")`), SPLITS),
  shape("NULLs that do not match", python(`result = fact.join(dim, "n", "left")`), ["split-hot-keys"]),
  shape("a computed key", python(`result = fact.join(dim, F.coalesce(fact.n, F.lit(17)) == dim.k, "left")`), [
    ...BY_VALUE,
    ...SPLITS,
  ]),
  shape("a key of undeclared type", python(`result = fact.join(dim, fact.code == dim.k, "left")`), BY_VALUE, {
    conf: ANSI_OFF.conf,
    tables: { dim: { ...TABLES.dim, columns: undefined } },
  }),
];
