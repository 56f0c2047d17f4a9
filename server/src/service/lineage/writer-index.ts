// Tells which files may write a table, from a look at their text. Only those are evaluated to find out.
import { HOLES } from "@joinlens/engine/base";
import { tableId } from "@joinlens/engine/catalog";
import { RefusedFile } from "../../documents/document";
import type { Files } from "../files";
import type { ImportIndex } from "../import-index";
import type { Listing } from "../report";

interface Budget {
  readonly files: number;
  readonly characters: number;
}

/** For each kind of file that has the table's name in sight. A kind with more is passed over. */
const MAX_NAMING: Budget = { files: 200, characters: 4_000_000 };
/** For the files that only write something, which may be this table under a name that they are given or put together. */
const MAX_UNNAMING: Budget = { files: 60, characters: 400_000 };
/** How many imports may lie between a job and the file that names its table. */
const MAX_IMPORT_STEPS = 3;

const WRITE =
  /\.\s*(?:write|merge|insertInto|create(?:OrReplace)?GlobalTempView)|\b(?:DeltaTable|getSink|dlt|pipelines|Output\(|outputs\s*=|(?:insert|merge|copy)\s+(?:into|overwrite)|create\s+(?:\w+\s+){0,4}(?:table|view)\b|update\s+\S+\s+set|delete\s+from)/i;
const WORD = /[\p{L}\p{N}_]+/gu;

interface Indexed {
  /** Each of its words once, in lower case and between spaces. */
  readonly words: string;
  readonly writes: boolean;
  readonly isSql: boolean;
  readonly characters: number;
  /** The last words of the table that dbt makes of it, and the files that decide that. */
  readonly model: string | undefined;
  readonly dependencies: ReadonlySet<string> | undefined;
}

/** The table that dbt makes of a file. It notes the files that it reads. */
export type ModelOf = (path: string, dependencies: Set<string>) => string | undefined;

/** The words of a name's last part that has any: `orders` for `sales.orders` and for `/lake/orders/${day}`. */
function lastWords(id: string): string[] {
  const known = id.replace(HOLES, " ").toLowerCase();
  const parts = known.split(id.includes("/") ? "/" : ".");
  return parts.findLast((part) => /\p{L}/u.test(part) && !part.includes("="))?.match(WORD) ?? [];
}

export class WriterIndex {
  private readonly indexed = new Map<string, Indexed>();
  /** The files that hold each text that has been looked for. */
  private readonly holders = new Map<string, Set<string>>();

  constructor(
    private readonly files: Files,
    private readonly imports: ImportIndex,
    private readonly modelOf: ModelOf,
  ) {}

  outdate(isOutdated: (entry: string, dependencies: ReadonlySet<string>) => boolean, changed?: string): void {
    for (const [path, { dependencies }] of this.indexed)
      if (path === changed || (dependencies && isOutdated(path, dependencies))) this.indexed.delete(path);
  }

  /**
   * A search of the files that `counts`, which holds until one of them changes. For a table's id it gives the files to
   * evaluate, or nothing if too many write and name it.
   */
  searchOf(listing: Listing, counts: (path: string) => boolean): (id: string) => string[] | undefined {
    const all = new Map([...listing.paths].map((path) => [path, this.indexed.get(path) ?? this.read(path)]));
    const models = new Map<string, string[]>();
    for (const [path, { model }] of all) if (model) models.set(model, [...(models.get(model) ?? []), path]);
    const writes = (path: string): boolean => all.get(path)?.writes === true;
    const within = (budget: Budget, paths: Iterable<string>): string[] | undefined => {
      const counted = [...paths].filter((path) => all.has(path) && counts(path));
      const characters = counted.reduce((sum, path) => sum + (all.get(path)?.characters ?? 0), 0);
      return counted.length <= budget.files && characters <= budget.characters ? counted : undefined;
    };
    const importers = new Map<string, string[]>();
    const usersOf = (paths: readonly string[]): string[] => {
      const steps = new Map(paths.map((path) => [path, 0]));
      for (const [path, step] of steps) {
        if (step === MAX_IMPORT_STEPS) break;
        if (!importers.has(path))
          importers.set(
            path,
            this.imports.importersOf(path, listing).flatMap((user) => (user.dynamic ? [] : user.path)),
          );
        for (const user of importers.get(path) ?? []) if (!steps.has(user)) steps.set(user, step + 1);
      }
      return [...steps.keys()].slice(paths.length);
    };
    const writing = within(MAX_UNNAMING, [...all.keys()].filter(writes));
    const unnaming = [...(writing ?? []), ...((writing && within(MAX_UNNAMING, usersOf(writing))) ?? [])];

    return (id) => {
      const words = lastWords(id);
      if (words.length === 0) return undefined;
      const naming = this.holding(words.map((word) => ` ${word} `)).filter((path) => all.has(path));
      const likeliest = within(MAX_NAMING, [...naming.filter(writes), ...(models.get(words.join()) ?? [])]);
      if (!likeliest) return undefined;
      const pieces = words.flatMap((word) => word.split("_")).filter(Boolean);
      const others = [
        // They may hand the name to a helper that writes.
        naming.filter((path) => !all.get(path)?.isSql),
        usersOf(naming).filter(writes),
        usersOf(naming.filter(writes)),
      ].flatMap((paths) => within(MAX_NAMING, paths) ?? []);
      const composing = writing ? [] : (within(MAX_UNNAMING, this.holding(pieces).filter(writes)) ?? []);
      return [...new Set([...likeliest, ...others, ...composing, ...unnaming])].sort();
    };
  }

  private holding(texts: readonly string[]): string[] {
    const [first = [], ...others] = texts.map((text) => {
      const holders =
        this.holders.get(text) ??
        new Set([...this.indexed].flatMap(([path, { words }]) => (words.includes(text) ? path : [])));
      this.holders.set(text, holders);
      return holders;
    });
    return [...first].filter((path) => others.every((holders) => (holders as Set<string>).has(path)));
  }

  private read(path: string): Indexed {
    const document = this.files.peek(path);
    const cells = document instanceof RefusedFile ? [] : (document?.cells ?? []);
    const text = cells.map((cell) => ("code" in cell ? cell.code.text : "")).join("\n");
    const isSql = cells.every(({ language }) => language === "sql");
    const dependencies = isSql || /\bdef model\(/.test(text) ? new Set<string>() : undefined;
    const model = dependencies && this.modelOf(path, dependencies);
    // A model writes only its own table.
    const words = model === undefined ? ` ${[...new Set(text.toLowerCase().match(WORD))].join(" ")} ` : "";
    const writes = model === undefined && WRITE.test(text);
    const indexed = {
      words,
      writes,
      isSql,
      characters: text.length,
      model: model && lastWords(tableId(model)).join(),
      dependencies,
    };
    this.indexed.set(path, indexed);
    for (const [wanted, holders] of this.holders) {
      if (words.includes(wanted)) holders.add(path);
      else holders.delete(path);
    }
    return indexed;
  }
}
