/** Every shape of query that a fix must find its way around, each with every fix that is legal for its join. */

const JOIN_TYPES = ["INNER", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI"];

/** `$JOIN` is the join to fix. `both` marks what reads the right side, which a semi or an anti join lacks. */
const SHAPES = [
  { sql: "SELECT * FROM facts f $JOIN dims d ON f.k = d.k" },
  { sql: "SELECT * FROM facts $JOIN dims USING (k)" },
  { sql: "SELECT * FROM (SELECT id, k FROM facts) NATURAL $JOIN (SELECT k, name FROM dims)" },
  {
    sql: "select f.*, 1 as one\nfrom facts as f -- why\n$JOIN dims as d\n  on f.k = d.k\n  and f.day = d.day -- note\nlimit 999",
  },
  { sql: "SELECT k, d.*, f.* FROM facts f $JOIN dims d USING (k) WHERE k > 0 OR amount > 3", both: true },
  { sql: "SELECT facts.id, name FROM facts $JOIN dims ON facts.k <=> dims.k", both: true, nullSafe: true },
  {
    sql: "SELECT DISTINCT f.k, d.k AS other FROM facts f $JOIN dims d ON f.k = d.k AND (size > 1 OR id > 9)",
    both: true,
  },
  {
    sql: "SELECT f.k, d.k, f.day, sum(amount) AS amount, count(*)\nFROM facts f\n$JOIN dims d ON f.k = d.k\nGROUP BY f.k, 2, f.day\nHAVING max(f.amount) > 0\nORDER BY amount, f.k",
    both: true,
  },
  { sql: "SELECT k, max(name) FROM facts $JOIN dims USING (k) GROUP BY k", both: true },
  { sql: "SELECT k, count(*) FROM facts f $JOIN dims d ON f.k = d.k GROUP BY k", types: ["LEFT SEMI", "LEFT ANTI"] },
  { sql: "SELECT count(*) FROM facts f $JOIN dims d ON f.k = d.k" },
  { sql: "SELECT count(DISTINCT *), max(hash(f.*)) FROM facts f $JOIN dims d ON f.k = d.k" },
  { sql: "SELECT f.id, rank() OVER (ORDER BY f.amount) r FROM facts f $JOIN dims d ON f.k = d.k" },
  { sql: "SELECT * FROM facts f $JOIN dims d ON f.k = d.k LEFT JOIN tags t ON t.name = d.name", both: true, at: 0 },
  { sql: "SELECT f.id, tag FROM facts f $JOIN dims d ON f.k = d.k FULL JOIN tags USING (name)", both: true, at: 0 },
  { sql: "SELECT * FROM tags t RIGHT JOIN facts f ON t.tag = f.day $JOIN dims d ON f.k = d.k" },
  { sql: "SELECT t.tag, f.id FROM facts f LEFT JOIN tags t ON t.tag = f.day $JOIN dims d USING (k)" },
  { sql: "SELECT * FROM facts f $JOIN (dims d LEFT JOIN tags t ON t.name = d.name) ON f.k = d.k", at: 0 },
  { sql: "SELECT * FROM facts f $JOIN facts d ON f.k = d.k LATERAL VIEW explode(array(1, 2)) v AS n", rightKey: "id" },
  { sql: "SELECT * FROM facts f, dims d WHERE f.k = d.k AND id > 1", types: ["INNER"] },
  {
    sql: "WITH d AS (TABLE dims) SELECT 0, 0 UNION ALL SELECT id, f.k FROM facts f $JOIN d ON f.k = d.k EXCEPT ALL SELECT 1, 1",
  },
  { sql: "SELECT /*+ MERGE(f) */ i, f.k FROM facts f(i, k, j, l) $JOIN dims d ON f.k = d.k", leftKey: "i" },
];

const KEEPS_NULLS = { left: /LEFT$|ANTI|FULL/, right: /RIGHT|FULL/ };
const KEEPS = { left: /INNER|LEFT/, right: /INNER|RIGHT/ };

function requestsFor(type, { nullSafe, leftKey = "id", rightKey = "size" }) {
  const hot = { values: [1n, 3n] };
  return ["left", "right"].flatMap((side) => {
    const salt = { spread: side, factor: 3, by: [side === "left" ? leftKey : rightKey] };
    const salts = [
      { id: "salt", ...salt },
      { id: "salt", ...salt, by: [] },
      { id: "salt-hot-keys", ...salt, hot: { ...hot, nulls: true } },
    ];
    return [
      { id: "broadcast", side },
      ...(KEEPS[side].test(type) ? [...salts, { id: "split-hot-keys", hotSide: side, hot }] : []),
      ...(!nullSafe && KEEPS_NULLS[side].test(type) ? [{ id: "split-null-keys", side, keys: ["k"] }] : []),
    ];
  });
}

export const REWRITES = SHAPES.flatMap((shape) =>
  (shape.types ?? JOIN_TYPES)
    .filter((type) => !/SEMI|ANTI/.test(type) || !(shape.both || shape.sql.includes("NATURAL")))
    .flatMap((type) =>
      requestsFor(type, shape).map((request) => ({
        before: shape.sql.replace("$JOIN", `${type} JOIN`),
        request: { ...request, at: shape.at },
      })),
    ),
);
