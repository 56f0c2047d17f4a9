/** Fixes that mend a query, each with a query written independently that gives the intended result. */

const PLAIN = "SELECT f.id, d.name FROM facts f LEFT JOIN dims d ON f.k = d.k";
const salted = (spread, copies, on = "ON f.k = d.k AND f.s = d.s") =>
  `WITH f AS (${spread}), d AS (${copies}) SELECT f.id, d.name FROM f LEFT JOIN d ${on}`;

const RANDOM = "SELECT *, floor(rand() * 5) AS s FROM facts";
const HASHED = "SELECT id, k, pmod(hash(id), 3) s FROM facts";
const COPIES = [
  "SELECT d.*, explode(sequence(0, 2)) AS s FROM dims d",
  "SELECT k, name, s FROM dims LATERAL VIEW explode(array(0, 1, 2)) salts AS s",
  "SELECT * FROM dims CROSS JOIN range(3) r(s)",
];
const REPAIR = { id: "repair-salt", salt: "s", spread: "left", factor: 4, by: ["id"] };

const repairs = [
  ...[...COPIES, "SELECT *, CAST(rand() * 5 AS INT) AS s FROM dims"].flatMap((copies) => [
    { before: salted(RANDOM, copies), request: REPAIR },
    { before: salted(RANDOM, copies), request: { ...REPAIR, hot: { values: [1n] } } },
  ]),
  { before: salted("SELECT * FROM facts LATERAL VIEW explode(array(0, 1)) t AS s", COPIES[0]), request: REPAIR },
  { before: salted(RANDOM, "SELECT * FROM dims", "USING (k, s)"), request: REPAIR },
  ...COPIES.map((copies) => ({ before: salted(HASHED, copies), request: { id: "remove-salt", salt: "s" } })),
  { before: salted(HASHED, COPIES[0], "USING (s, k)"), request: { id: "remove-salt", salt: "s" } },
  { before: PLAIN, request: { id: "prune-columns", side: "right", keep: ["k", "name"] } },
].map((mend) => ({ ...mend, intended: PLAIN }));

const ANTI = "SELECT * FROM facts f ANTI JOIN dims d ON f.k = d.k";
const exclusions = [
  ["SELECT * FROM facts WHERE k NOT IN (SELECT k FROM dims)", ANTI],
  ["SELECT * FROM facts WHERE NOT (k IN (SELECT k FROM dims))", ANTI],
  [
    "SELECT * FROM facts WHERE k NOT IN (SELECT DISTINCT k FROM dims WHERE size = 1 OR size = 2)",
    `${ANTI} AND size IN (1, 2)`,
  ],
  ["SELECT * FROM facts WHERE k + 0 NOT IN (SELECT max(k) FROM dims GROUP BY size)", ANTI],
  ["SELECT * FROM facts f WHERE (k, f.day) NOT IN (SELECT k, day FROM dims)", `${ANTI} AND f.day = d.day`],
  [
    "SELECT * FROM facts WHERE amount NOT IN (SELECT k FROM facts)",
    "SELECT * FROM facts f ANTI JOIN facts g ON f.amount = g.k",
  ],
].map(([before, intended]) => ({ before, intended, request: { id: "not-exists" } }));

const KEYS = { INNER: "f.k", LEFT: "f.k", RIGHT: "d.k", FULL: "coalesce(f.k, d.k) AS k" };
const keyMends = Object.entries(KEYS).flatMap(([type, key]) => {
  const from = `FROM facts f ${type} JOIN dims d`;
  const all = `${key}, id, f.day, amount, d.day, name, size`;
  const nullSafe = { id: "null-safe-equals", keys: ["k"] };
  const wider = { id: "add-key-columns", keys: ["day"] };
  const both = "f.k = d.k AND f.day = d.day";
  return [
    [`SELECT * ${from} ON d.k = f.k`, nullSafe, `SELECT * ${from} ON f.k <=> d.k`],
    [`SELECT * ${from} ON f.k = d.k OR (f.k IS NULL AND d.k IS NULL)`, nullSafe, `SELECT * ${from} ON f.k <=> d.k`],
    [`SELECT * ${from} USING (k)`, nullSafe, `SELECT ${all} ${from} ON f.k <=> d.k`],
    [
      `SELECT k, count(*) ${from} USING (k) GROUP BY k`,
      nullSafe,
      `SELECT ${key}, count(*) ${from} ON f.k <=> d.k GROUP BY 1`,
    ],
    [
      `SELECT id, transform(array(9), k -> k + 1) AS ten ${from} USING (k)`,
      nullSafe,
      `SELECT id, array(10) AS ten ${from} ON f.k <=> d.k`,
    ],
    [`SELECT f.*, d.* ${from} USING (k)`, nullSafe, `SELECT f.k, id, f.day, amount, d.* ${from} ON f.k <=> d.k`],
    [`SELECT * ${from} ON f.k = d.k`, wider, `SELECT * ${from} ON ${both}`],
    [`SELECT * ${from} USING (k)`, wider, `SELECT ${all} ${from} ON ${both}`],
    [`SELECT id, d.day ${from} USING (k)`, wider, `SELECT id, d.day ${from} ON ${both}`],
  ].map(([before, request, intended]) => ({ before, request, intended }));
});

export const MENDS = [...repairs, ...exclusions, ...keyMends];
