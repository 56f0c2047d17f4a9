import { Cursor } from "./cursor";
import { parseAliased } from "./expressions";
import { type Token, tokenize } from "./lexer";
import type { Expression, Script, Statement } from "./nodes";
import { parseStatement } from "./statements";

/** Of the texts whose trees are kept, in characters. An edit leaves most of a script's SQL strings as they were. */
const MAX_REMEMBERED_LENGTH = 100_000;

function remembering<T>(parse: (text: string) => T): (text: string) => T {
  let [recent, older] = [new Map<string, T>(), new Map<string, T>()];
  let length = 0;
  return (text) => {
    const known = recent.get(text);
    if (known) return known;
    // A slice would keep its whole version of the file alive.
    const copy = structuredClone(text);
    const tree = older.get(copy) ?? parse(copy);
    length += text.length;
    if (length > MAX_REMEMBERED_LENGTH) [recent, older, length] = [new Map(), recent, text.length];
    recent.set(copy, tree);
    return tree;
  };
}

/** Spark lets a column be called `from`. It is one where no table can follow, or where it ends a list of columns. */
function withColumnsCalledFrom(tokens: readonly Token[]): Token[] {
  return tokens.map((token, index) => {
    if (token.key !== "FROM") return token;
    const [before, after] = [tokens[index - 1]?.key ?? "", tokens[index + 1]?.key ?? ""];
    const startsItem = /^(?:[,(]|SELECT|DISTINCT|AS)$/.test(before);
    const isColumn = /^(?:,|=|AS)$/.test(after) || (startsItem && /^(?:\)|FROM)$/.test(after));
    return isColumn ? { ...token, key: "" } : token;
  });
}

function betweenSemicolons(tokens: readonly Token[]): Token[][] {
  const runs: Token[][] = [[]];
  for (const token of tokens) {
    if (token.key === ";") runs.push([]);
    else runs.at(-1)?.push(token);
  }
  return runs;
}

/** Reads any text. It throws only `PastLimit`, and leaves out statements that do not bear on joins. */
export const parseScript = remembering((text): Script => {
  const { tokens, comments } = tokenize(text);
  const statements: Statement[] = [];
  const markers = { count: 0 };
  for (const run of betweenSemicolons(tokens.filter(({ kind }) => kind !== "directive"))) {
    const cursor = new Cursor(text, withColumnsCalledFrom(run), markers);
    while (!cursor.done) {
      const statement = parseStatement(cursor);
      if (statement.commands.length > 0 || statement.ctes.length > 0) statements.push(statement);
    }
  }
  return { statements, comments, directives: [], templated: tokens.some(({ kind }) => kind === "hole") };
});

/** One expression, with its alias. */
export const parseLoneExpression = remembering((text): Expression => {
  const cursor = new Cursor(text, tokenize(text).tokens);
  const expression = parseAliased(cursor);
  if (cursor.acceptAny("ASC", "DESC") && cursor.accept("NULLS")) cursor.next();
  return cursor.done ? expression : { kind: "unknown", start: 0, end: text.length };
});
