// Reads how `INSERT` and `CREATE TABLE … AS` lay out their files. The parser has already passed over these clauses with
// the rest of the target's description, so this only looks back at their tokens.
import type { WriteColumn, WriterSpec } from "@joinlens/engine/logical";
import type { Cursor } from "./cursor";
import type { Token } from "./lexer";

/** The items between the commas of the bracket that opens at `ahead`, each as its tokens. */
function itemsAt(cursor: Cursor, ahead: number): Token[][] {
  const items: Token[][] = [[]];
  for (let at = ahead + 1, depth = 0; at < cursor.pastBracket(ahead) - 1; at++) {
    const token = cursor.peek(at);
    depth += Number(token.key === "(") - Number(token.key === ")");
    if (token.key === "," && depth === 0) items.push([]);
    else items.at(-1)?.push(token);
  }
  return items.filter((item) => item.length > 0);
}

const nameOf = (token: Token | undefined): string | undefined =>
  token?.kind === "word" || token?.kind === "quoted" ? token.value : undefined;

const countOf = (token: Token | undefined): number | undefined =>
  token?.kind === "number" && /^\d{1,9}$/.test(token.value) ? Number(token.value) : undefined;

/** An item is `day`, `day DATE`, `days(ts)` or `bucket(16, k)`. */
function partitionedBy(items: readonly Token[][]): WriterSpec {
  const partitionBy: WriteColumn[] = [];
  let bucketBy: WriterSpec["bucketBy"];
  for (const [first, second, ...args] of items) {
    const name = args.map(nameOf).find((it) => it !== undefined);
    if (second?.key !== "(") partitionBy.push({ name: nameOf(first) });
    else if (first?.key === "BUCKET") bucketBy = { columns: [{ name }], count: countOf(args[0]) };
    else partitionBy.push({ name, transform: first?.value.toLowerCase() });
  }
  return { partitionBy, bucketBy };
}

/** Reads the clauses from the token numbered `start` up to the cursor, or up to a query that has been read since. */
export function writerBefore(cursor: Cursor, start: number, queryOffset = Infinity): WriterSpec | undefined {
  let writer: WriterSpec | undefined;
  const change = (changes: Partial<WriterSpec>): void => {
    writer = { partitionBy: [], ...writer, ...changes };
  };
  const isBefore = (ahead: number): boolean => ahead < 0 && cursor.peek(ahead).start < queryOffset;
  for (let at = start - cursor.index; isBefore(at); at = cursor.key(at) === "(" ? cursor.pastBracket(at) : at + 1) {
    const isAt = (...keys: string[]): boolean => keys.every((key, ahead) => cursor.key(at + ahead) === key);
    if (isAt("PARTITION", "(")) {
      // A column that is given a value is the same for all rows.
      const dynamic = itemsAt(cursor, at + 1).filter((item) => item.length === 1);
      const next = cursor.pastBracket(at + 1);
      const hasColumnList = cursor.key(next) === "(" && isBefore(next);
      change({ ...partitionedBy(dynamic), byPosition: !hasColumnList && cursor.key(next) !== "BY" });
    } else if (isAt("PARTITIONED", "BY", "(")) {
      const { partitionBy, bucketBy = writer?.bucketBy } = partitionedBy(itemsAt(cursor, at + 2));
      change({ partitionBy, bucketBy });
    } else if (isAt("CLUSTERED", "BY", "(")) {
      const columns = itemsAt(cursor, at + 2).map(([name]) => ({ name: nameOf(name) }));
      change({ bucketBy: { columns, count: undefined } });
    } else if (isAt("INTO") && writer?.bucketBy) {
      change({ bucketBy: { ...writer.bucketBy, count: countOf(cursor.peek(at + 1)) } });
    }
  }
  return writer;
}
