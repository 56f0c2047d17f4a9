import { EVERY_CASE, type Program } from "./program";

const TYPES = {
  inner: "JOIN",
  left: "LEFT JOIN",
  right: "RIGHT JOIN",
  full: "FULL JOIN",
  left_semi: "LEFT SEMI JOIN",
  left_anti: "LEFT ANTI JOIN",
};

/** Each takes the name of the hot key, and of its string twin. */
const KEY_FORMS = {
  "a name": (k) => [`"${k}"`, `USING (${k})`],
  "a condition": (k) => [`a.${k} == b.${k}`, `ON a.${k} = b.${k}`],
  "two names": (k) => [`["region", "${k}"]`, `USING (region, ${k})`],
  "a string key": (k) => (k === "n" ? [`["n", "s"]`, "USING (n, s)"] : [`"s"`, "USING (s)"]),
  "two conditions": (k) => [
    `(a.${k} == b.${k}) & (a.region == b.region)`,
    `ON a.${k} = b.${k} AND a.region = b.region`,
  ],
  "a null-safe key": (k) => [
    `[a.${k} == b.${k}, a.region.eqNullSafe(b.region)]`,
    `ON a.${k} = b.${k} AND a.region <=> b.region`,
  ],
};

/** The other side may be copied or broadcast only if none of its rows is output without a match, or once for any. */
const copiesSafely = (type, hot) => type === "inner" || (hot === "left" ? type.startsWith("left") : type === "right");
const keepsNullKeys = (type, hot) => type === "full" || type === hot || (type === "left_anti" && hot === "left");

const FIXES = {
  broadcast: { other: "small", key: "k", legal: (type) => type !== "full" },
  "shuffle-hash": { other: "dim", key: "k", legal: () => true },
  "merge-hint": { other: "dim", key: "k", legal: () => true },
  salt: { other: "dim", key: "k", legal: copiesSafely },
  "salt-hot-keys": { other: "dim", key: "k", legal: copiesSafely },
  "split-hot-keys": { other: "dim", key: "k", legal: copiesSafely },
  "split-null-keys": { other: "dim", key: "n", legal: keepsNullKeys },
};

export interface MatrixCase extends Program {
  readonly fix: string;
  readonly legal: boolean;
  /** The side whose largest partition the fix must shrink. */
  readonly spreads: string | undefined;
}

/** Each fix, join type, hot side and language. The forms of the key take turns. */
export function matrix(version = "4.1"): MatrixCase[] {
  const forms = Object.entries(KEY_FORMS);
  return Object.entries(FIXES).flatMap(([fix, { other, key, legal }], fixIndex) => {
    const joins = Object.keys(TYPES).flatMap((type) =>
      ["left", "right"].map((hot) => ({ type, hot, legal: legal(type, hot) })),
    );
    // Where the hot side's NULL keys are dropped anyway, the other side's may be set aside instead.
    const wanted = joins.filter((join) => join.legal || fix !== "split-null-keys" || /inner|semi/.test(join.type));
    return wanted
      .toSorted((a, b) => Number(b.legal) - Number(a.legal))
      .flatMap(({ type, hot, legal }, turn) =>
        (EVERY_CASE ? forms : [forms[(turn + fixIndex) % forms.length]]).flatMap(([form, spell]) => {
          const [a, b] = hot === "left" ? ["fact", other] : [other, "fact"];
          const [on, clause] = spell(key);
          const shared = { fix, legal, spreads: /salt|split/.test(fix) ? hot : undefined };
          // Spark 3.5 has no way to keep a salt out of a plain star after USING.
          const byTable = version === "3.5" && fix.startsWith("salt") && clause.startsWith("USING");
          const items = !byTable ? "*" : type.startsWith("left_") ? "a.*" : "a.*, b.*";
          const name = `${fix}: ${type} join on ${form}, hot on the ${hot}`;
          const python = `a = spark.table("${a}")\nb = spark.table("${b}")\nresult = a.join(b, ${on}, "${type}")\nresult.write.parquet("out")\n`;
          return [
            { ...shared, name: `${name}, in Python`, file: "job.py", source: python },
            {
              ...shared,
              name: `${name}, in SQL`,
              file: "job.sql",
              source: `SELECT ${items}\nFROM ${a} a\n${TYPES[type]} ${b} b ${clause};\n`,
            },
          ];
        }),
      );
  });
}
