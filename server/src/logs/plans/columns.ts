// Spark prints a literal without quotes, so `pw#12` may be a column or a password, and it names a column after its
// expression, literals and all. So a column counts only where the plan defines it, and its name only where a person
// chose it.
import { isBuiltIn } from "@joinlens/engine/analyzer";
import type { RunColumn } from "../../runs";

/** Who vouches for a column's name. */
export type NameSource =
  /** A table's schema. */
  | "stored"
  /** An alias of an expression that is more than a literal. */
  | "alias"
  /** No one: it may be a literal that became a name out of sight. `settleNames` weighs it if the column is a key. */
  | "unseen"
  /** It is known to be a value. */
  | "value";

export interface PrintedColumn {
  readonly printed: string;
  readonly id: number;
}

interface Definition {
  readonly printed: string;
  readonly source: NameSource;
  readonly mayBeValue: boolean;
  readonly column: { name: string | undefined; doubtfulName?: string; readonly id: number };
}

/** A longer name is recognised by its end. */
const MAX_COMPARED = 1000;
const MAX_NAME = 255;

const MAX_SHARED_NAMES = 100_000;
const sharedNames = new Map<string, string>();

/** One copy of a name that thousands of plans repeat. A slice of a line would also keep the whole line in memory. */
export function shared(name: string): string {
  const known = sharedNames.get(name);
  if (known !== undefined) return known;
  if (sharedNames.size === MAX_SHARED_NAMES) sharedNames.clear();
  const copy = structuredClone(name);
  sharedNames.set(copy, copy);
  return copy;
}

/** The words of the names that Spark makes without a bracket. */
const SQL_WORD = /\b(?:CASE WHEN|[IR]?LIKE|AS|OVER|collate) /;
const WORDS = /^[\p{L}\p{M}\p{N}_]+(?:[ -][\p{L}\p{M}\p{N}_]+)*$/u;
/** A table that was written from an expression with no alias has such a column: `(a = x)`, `f(a, x)`, `map[x]`. */
const GENERATED = /^\(|\w\([^)]*[,(]|\w\[\D|\p{C}/u;

/** As `upper(x)` is, and `Price(USD)` is not. */
const isCall = (name: string): boolean =>
  /^cast\(/i.test(name) || isBuiltIn(/^\w+(?=\()/.exec(name)?.[0].toLowerCase() ?? "");

export const isPlainName = (name: string): boolean =>
  name.length <= MAX_NAME && WORDS.test(name) && !SQL_WORD.test(name);

export const isStoredName = (name: string): boolean =>
  name !== "" && name.length <= MAX_NAME && !GENERATED.test(name) && !isCall(name) && !SQL_WORD.test(name);

const BARE = /^([\p{L}\p{M}\p{N}_]{1,255})#(\d{1,15})L?$/u;
/** The usual form of a column's name, which a token, a hash or an id does not have. */
const LOWER_CASE_WORDS = /^[a-z]{1,20}(?:_[a-z]{1,20}){0,5}$/;
const REFERENCE = /(?<![\p{L}\p{M}\p{N}_]| AS )([\p{L}\p{M}\p{N}_]{1,255})#(\d{1,15})/gu;

/** A scan's columns that its line has no room for. */
interface Unlisted {
  /** The last id that it does list. A table's ids ascend. */
  readonly after: number;
  readonly ids: Map<string, number>;
}

/** Bounds the search for the scan that an unlisted column belongs to. */
const MAX_RIVALS = 50;

/** The columns of one plan. All are defined first, then `settleNames` is called, and then they can be read. */
export class Columns {
  private readonly definitions = new Map<number, Definition>();
  private readonly keys = new Set<number>();
  /** The keys that have the type `bigint`, for which Spark prints `L`. */
  private readonly longKeys = new Set<number>();
  /** The names that a join's key has on both of its sides. */
  private readonly sharedKeys = new Set<string>();
  private readonly unlisted = new Map<string, Unlisted[]>();
  private hidesValues = false;
  private unknownIds = 0;

  /** The first definition stands, so a literal further up cannot rename a column. */
  define({ printed, id }: PrintedColumn, source: NameSource): RunColumn {
    const definition = this.definitions.get(id) ?? {
      printed,
      source,
      mayBeValue: this.hidesValues,
      column: { name: undefined, id },
    };
    this.definitions.set(id, definition);
    return definition.column;
  }

  /** Notes a text that cannot be a literal, such as a join's key. So it defines a column that no line does. */
  defineKey(text: string): void {
    const [, printed, id] = BARE.exec(text) ?? [];
    if (!printed) return;
    this.define({ printed, id: Number(id) }, "unseen");
    this.noteKeys(text);
  }

  /** Notes the keys of a shuffle or a window. These may be literals, so they define nothing. */
  noteKeys(text: string): void {
    for (const [, id, long] of text.matchAll(/#(\d{1,15})(L?)/g)) {
      this.keys.add(Number(id));
      if (long) this.longKeys.add(Number(id));
    }
  }

  /** Notes two keys that a join sets equal. */
  noteKeyPair(left: string, right: string): void {
    const [name, other] = [left, right].map((key) => BARE.exec(key)?.[1]);
    if (name && name === other && LOWER_CASE_WORDS.test(name)) this.sharedKeys.add(name);
  }

  /** A range's line does not list its column. */
  findRangeColumns(text: string): void {
    for (const [, id] of text.matchAll(/(?<=^|[([]|, | [^\sA-Z]{1,3} )id#(\d{1,15})L/g))
      this.define({ printed: "id", id: Number(id) }, "alias");
  }

  /**
   * From here on not even a key vouches for a name. A pivot names its columns after values, which an aggregate's line
   * does not show. An input that is cut off may be such a pivot, or a literal with no alias.
   */
  noteHiddenValues(): void {
    this.hidesValues = true;
  }

  /** The map gets the id of each of these columns that `findUnlisted` comes upon. */
  expectUnlisted(names: readonly string[], after: number): ReadonlyMap<string, number> {
    const scan = { after, ids: new Map<string, number>() };
    for (const name of names) this.unlisted.set(name, [scan, ...(this.unlisted.get(name) ?? []).slice(0, MAX_RIVALS)]);
    return scan.ids;
  }

  findUnlisted(text: string): void {
    if (this.unlisted.size === 0) return;
    for (const [, printed = "", digits] of text.matchAll(REFERENCE)) {
      const id = Number(digits);
      const scans = this.unlisted.get(printed);
      if (!scans || (this.definitions.get(id)?.source ?? "stored") !== "stored") continue;
      const after = Math.max(...scans.map((scan) => (scan.after < id ? scan.after : -1)));
      const owners = scans.filter((scan) => scan.after === after && !scan.ids.has(printed));
      for (const { ids } of owners) ids.set(printed, id);
      if (owners.length > 0) this.define({ printed, id }, "stored");
    }
  }

  /** An id for a column that the plan never refers to. */
  unknownId(): number {
    return --this.unknownIds;
  }

  settleNames(): void {
    const all = [...this.definitions.values()];
    const namesFrom = (wanted: NameSource) =>
      new Set(all.filter(({ source }) => source === wanted).map(({ printed }) => printed));
    const [stored, aliases, values] = [namesFrom("stored"), namesFrom("alias"), namesFrom("value")];
    for (const { printed, column, mayBeValue } of all) {
      if (stored.has(printed)) column.name = isStoredName(printed) ? shared(printed) : undefined;
      else if (values.has(printed) || !isPlainName(printed)) continue;
      else if (aliases.has(printed)) column.name = shared(printed);
      else if (this.keys.has(column.id) && !mayBeValue) {
        // A `bigint` literal would be named by its digits, and a pivot's values are mostly codes and proper names.
        const isName = (this.longKeys.has(column.id) && /^\p{Ll}/u.test(printed)) || this.sharedKeys.has(printed);
        column[isName ? "name" : "doubtfulName"] = shared(printed);
      }
    }
  }

  has(id: number): boolean {
    return this.definitions.has(id);
  }

  /** The defined column whose `#` is at `hash`, and where its name starts. */
  at(text: string, hash: number, id: number): { readonly column: RunColumn; readonly start: number } | undefined {
    const definition = this.definitions.get(id);
    if (!definition) return undefined;
    const start = hash - definition.printed.length;
    const isThere = start >= 0 && text.endsWith(definition.printed.slice(-MAX_COMPARED), hash);
    return isThere && !/\w/.test(text[start - 1] ?? "") ? { column: definition.column, start } : undefined;
  }
}

/** Spark prints 25 items of a list, or 24 and this. */
export const MORE_FIELDS = /(?:^|, ?)\.\.\. \d+ more fields$/;

/** The inside of a list of bare columns, as a scan's or a reused exchange's. No literal stands there. */
export function splitColumns(list: string): PrintedColumn[] {
  const columns: PrintedColumn[] = [];
  let start = 0;
  for (const { 0: end, 1: id, index } of list.matchAll(/#(\d{1,15})L?(?:, ?|$)/g)) {
    columns.push({ printed: list.slice(start, index), id: Number(id) });
    start = index + end.length;
  }
  return columns;
}

/** The inside of the first list of bare columns from `from` on, and where the text goes on. */
export function columnListIn(text: string, from = 0): { readonly list: string; readonly end: number } {
  const open = text.indexOf("[", from);
  if (open < 0) return { list: "", end: from };
  if (text[open + 1] === "]") return { list: "", end: open + 2 };
  const closing = /(?:#\d+L?| more fields)\]/g;
  closing.lastIndex = open;
  if (closing.test(text)) return { list: text.slice(open + 1, closing.lastIndex - 1), end: closing.lastIndex };
  // The line is cut short, perhaps inside an id.
  return {
    list: `${text.slice(open + 1, Math.max(open, text.lastIndexOf(",")) + 1)}... 1 more fields`,
    end: text.length,
  };
}
