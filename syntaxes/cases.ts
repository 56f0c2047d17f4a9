export interface HighlightCase {
  readonly name: string;
  readonly language: "python" | "sql";
  readonly text: string;
  /** For each word, a scope that its token has. After `!`, one that it lacks. */
  readonly scopes: Readonly<Record<string, string>>;
}

const python = (name: string, text: string, scopes: HighlightCase["scopes"]): HighlightCase => ({
  name,
  language: "python",
  // Whatever came before, the next statement is Python again.
  text: `${text}\nafterwards = 1\n`,
  scopes: { ...scopes, afterwards: "!meta.embedded" },
});

const KEYWORD = "keyword.other.sql";
const NOT_SQL = "!meta.embedded";

/** Run on stand-ins for the host grammars by `npm test`, and on VS Code's own by the editor suite. */
export const HIGHLIGHT_CASES: readonly HighlightCase[] = [
  python("SQL in spark.sql", `spark.sql("SELECT count(*), 42 FROM t WHERE s = 'x' AND t.order > :low")`, {
    SELECT: KEYWORD,
    count: "support.function.sql",
    42: "constant.numeric.sql",
    "'x'": "string.quoted.sql",
    order: `!${KEYWORD}`,
    ":low": "variable.parameter.sql",
  }),
  python("a query on the next lines", `self.spark.sql(\n  '''\n  select 1 -- why\n  from t'''\n)`, {
    select: KEYWORD,
    why: "comment.line",
    from: KEYWORD,
  }),
  python("adjacent strings", `spark.sql(\n  "SELECT 1 "  # note\n  r"FROM t"\n)`, { FROM: KEYWORD, note: NOT_SQL }),
  python("dedent", `spark.sql(textwrap.dedent("""SELECT 1""")).show()`, { SELECT: KEYWORD, show: NOT_SQL }),
  python("an f-string", `spark.sql(f"""SELECT 1 FROM {names["table"]} WHERE day = '{today}' LIMIT 1""")`, {
    names: "meta.embedded.line.python",
    today: "meta.embedded.line.python",
    LIMIT: KEYWORD,
  }),
  python("only the first argument", `spark.sql("SELECT {}".format("from"), args={"where": 1})`, {
    SELECT: KEYWORD,
    from: NOT_SQL,
    where: NOT_SQL,
  }),
  python("a comment that ends with its string", `spark.sql("SELECT 1 -- one").show("""x""")`, { show: NOT_SQL }),
  python("an open SQL string and comment", `spark.sql("SELECT 'a /*+ b").show()\nspark.sql("""/* c""").count()`, {
    show: NOT_SQL,
    count: NOT_SQL,
  }),
  python("an escaped quote", String.raw`spark.sql("SELECT \"a\" FROM t")`, { FROM: KEYWORD }),
  python("a half-typed string", `spark.sql("SELECT 1`, { SELECT: KEYWORD }),
  python("other engines' SQL", `duckdb.sql("SELECT 1")\n# spark.sql("FROM t")\ns = 'spark.sql("WHERE")'`, {
    SELECT: NOT_SQL,
    FROM: NOT_SQL,
    WHERE: NOT_SQL,
  }),
  python("a hint in a string", `spark.sql("SELECT /*+ BROADCAST(dim), BRODCAST(x) */ * FROM t")`, {
    BROADCAST: "support.function.hint.sql",
    dim: "variable.parameter.hint.sql",
    BRODCAST: "!support.function",
    FROM: KEYWORD,
  }),
  python(
    "a %sql cell",
    "# MAGIC %sql\n# MAGIC SELECT /*+ MERGE(b) */ * /* open\n# MAGIC\n# MAGIC shut */ FROM a\n\n# MAGIC %md\n# MAGIC JOIN us",
    { SELECT: KEYWORD, MERGE: "support.function.hint.sql", shut: "comment.block", FROM: KEYWORD, JOIN: NOT_SQL },
  ),
  python("an ignore comment", "x = 1  # joinlens: ignore[skewed-join, salt-factor] known", {
    ignore: "keyword.control.directive.joinlens",
    "salt-factor": "entity.name.tag.rule.joinlens",
    known: "!entity.name",
  }),
  python("a helper that keeps its rows", "# joinlens: keeps-rows audit.stamp only adds columns", {
    "keeps-rows": "keyword.control.directive.joinlens",
    "audit.stamp": "entity.name.function.joinlens",
    only: "!entity.name",
  }),
  python("a binding comment", "# joinlens: self.orders = sales.orders\n# see joinlens: other = thing", {
    "self.orders": "variable.other.joinlens",
    "sales.orders": "string.unquoted.table.joinlens",
    other: "!variable.other",
  }),
  python("a comment inside a query", `spark.sql("""\n-- joinlens: ignore[row-explosion]\nSELECT 1""")`, {
    "row-explosion": "entity.name.tag.rule.joinlens",
  }),
  python("a block comment inside a query", `spark.sql("""\n/* joinlens: ignore[row-explosion] */\nSELECT 1""")`, {
    "row-explosion": "entity.name.tag.rule.joinlens",
    SELECT: KEYWORD,
  }),
  {
    name: "a binding in a block comment",
    language: "sql",
    text: "/* joinlens: src = sales.orders*/ SELECT 1",
    scopes: { "sales.orders": "string.unquoted.table.joinlens", SELECT: "!comment" },
  },
  {
    name: "hints and comments in a SQL file",
    language: "sql",
    text: "-- joinlens: ignore-file[missed-broadcast]\nSELECT /*+ shuffle_hash(b)\n REPARTITION(8) */ x /* MERGE(c) */",
    scopes: {
      "ignore-file": "keyword.control.directive.joinlens",
      shuffle_hash: "support.function.hint.sql",
      REPARTITION: "support.function.hint.sql",
      MERGE: "!meta.hint",
    },
  },
];

export interface Token {
  readonly text: string;
  /** Separated by spaces. */
  readonly scopes: string;
}

/** The words whose scopes are not as expected, with those that they have. The tokens cover all but the line breaks. */
export function mistakesIn(tokens: readonly Token[], { scopes }: HighlightCase): string[] {
  const text = tokens.map((token) => token.text).join("");
  const scopesByCharacter = tokens.flatMap((token) => Array<string>(token.text.length).fill(token.scopes));
  return Object.entries(scopes).flatMap(([word, expected]) => {
    const found = scopesByCharacter[text.indexOf(word)];
    const isRight = found !== undefined && found.includes(expected.replace("!", "")) !== expected.startsWith("!");
    return isRight ? [] : `${word}: expected ${expected}, found ${found}`;
  });
}
