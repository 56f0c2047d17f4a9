// Columns that come into being when the code first names them. A table whose schema is not known has one column of type
// `rest` for all of its unlisted ones, and a projection may be asked for a column that it dropped:
//
//     wide = spark.table("t").withColumn("n", lit(1))     Project [*, 1 AS n] over Scan t [*]
//     wide.join(other, "k")                               demands k of the projection, and so of the scan
//
// A resolved operator never changes. The demands are noted beside it in the session, and `completer` adds them to the
// finished plans, which gives Project [*, 1 AS n, k] over Scan t [*, k].
import { equalData, type Interner, postOrder } from "../base";
import { type Attribute, inputsOf, mapInputs, type Plan } from "../logical";
import type { Analyzer } from "./analyzer";
import { type FrameColumn, frameColumn } from "./frame";
import type { Session } from "./session";

type Key = string | number;

/** What the code has demanded so far in one session, by the list that it was demanded of. */
export class Demands {
  private readonly lists = new Map<object, Map<Key, unknown>>();
  private undoLog: (readonly [list: Map<Key, unknown>, key: Key])[] | undefined;

  get isEmpty(): boolean {
    return this.lists.size === 0;
  }

  of<Item>(owner: object): ReadonlyMap<Key, Item> | undefined {
    return this.lists.get(owner) as ReadonlyMap<Key, Item> | undefined;
  }

  /** The first item of a key stays. */
  add(owner: object, key: Key, item: unknown): void {
    const list = this.lists.get(owner) ?? new Map<Key, unknown>();
    if (list.has(key)) return;
    this.lists.set(owner, list.set(key, item));
    this.undoLog?.push([list, key]);
  }

  /** Takes back what `attempt` demanded, unless it succeeds. */
  keptIf(attempt: () => boolean): boolean {
    const undoLog: NonNullable<typeof this.undoLog> = [];
    this.undoLog = undoLog;
    const succeeds = attempt();
    this.undoLog = undefined;
    if (!succeeds) for (const [list, key] of undoLog) list.delete(key);
    return succeeds;
  }
}

/** An operator's list of columns. Once it is sealed, whatever is added to it is a demand of the current session. */
export class ColumnList<Item> {
  /** The array that the operator holds. */
  readonly items: Item[] = [];
  private byKey: Map<Key, Item> | undefined;
  private demanded: Map<Key, { attribute: Attribute; revision: number }> | undefined;
  private sweptAt = 0;
  private sealed = false;

  constructor(private readonly analyzer: Analyzer) {}

  seal(): this {
    this.sealed = true;
    return this;
  }

  find(key: Key): Item | undefined {
    const item = this.byKey?.get(key);
    return item ?? (this.sealed ? this.analyzer.ask(({ demands }) => demands.of<Item>(this.items)?.get(key)) : item);
  }

  add(key: Key, item: Item): Item {
    if (this.sealed) this.analyzer.session.demands.add(this.items, key, item);
    else {
      this.items.push(item);
      this.byKey = (this.byKey ?? new Map<Key, Item>()).set(key, item);
    }
    return item;
  }

  findOrAdd(key: Key, make: () => Item): Item {
    const item = this.byKey?.get(key);
    if (item) return item;
    return this.sealed ? this.analyzer.ask(() => this.find(key) ?? this.add(key, make())) : this.add(key, make());
  }

  /**
   * The column to add under `key`: the one that an earlier session demanded there, if it is like `made`. So a demanded
   * column keeps its id through edits, and the operators that read it keep their resolutions.
   */
  stable(key: Key, made: Attribute): Attribute {
    const { interner } = this.analyzer.session;
    if (!this.sealed || !interner.keeps) return made;
    const { revision } = interner;
    this.demanded ??= new Map();
    if (this.sweptAt !== revision)
      for (const [old, entry] of this.demanded) if (interner.isIdleSince(entry.revision)) this.demanded.delete(old);
    this.sweptAt = revision;
    const earlier = this.demanded.get(key)?.attribute;
    const attribute = earlier?.name === made.name && equalData(earlier.type, made.type) ? earlier : made;
    this.demanded.set(key, { attribute, revision });
    return attribute;
  }
}

const NONE_SEEN: ReadonlyMap<Key, string> = new Map();

/** Makes a column of the source, or brings one up from the step below. */
type Supply =
  | { readonly make: (name: string) => Attribute }
  | { readonly below: OpenColumns; readonly carry: (attribute: Attribute) => Attribute };

/** The unlisted columns of an open schema, as one operator offers them. */
export class OpenColumns {
  constructor(
    private readonly analyzer: Analyzer,
    /** Owns the names that the code has read of the source, on any branch. */
    readonly source: { readonly listsAllRead?: boolean },
    /** Names, in lower case, that a step on the way dropped or replaced. */
    readonly removed: ReadonlySet<string>,
    private readonly supply: Supply,
  ) {}

  /** Demands the column of its source, and of every projection on the way up. It loops, so depth is no limit. */
  take(name: string): Attribute {
    const key = name.toLowerCase();
    return this.analyzer.ask(({ demands }) => {
      const waiting: OpenColumns[] = [];
      let attribute: Attribute | undefined;
      for (
        let open: OpenColumns | undefined = this;
        open;
        open = "below" in open.supply ? open.supply.below : undefined
      ) {
        attribute = demands.of<Attribute>(open)?.get(key);
        if (attribute) break;
        waiting.push(open);
      }
      for (const open of waiting.reverse()) {
        const { supply } = open;
        if ("make" in supply) demands.add(open.source, key, name);
        attribute = "make" in supply ? supply.make(name) : supply.carry(attribute as Attribute);
        demands.add(open, key, attribute);
      }
      return attribute as Attribute;
    });
  }

  /** The names that the code has read of the source so far, by their lower case. */
  seenIn({ demands }: Session): ReadonlyMap<string, string> {
    return (demands.of<string>(this.source) ?? NONE_SEEN) as ReadonlyMap<string, string>;
  }

  /** The same columns, where `carry` brings each of them one step further up. */
  above(carry: (attribute: Attribute) => Attribute, removed: readonly string[] = []): OpenColumns {
    const lost = removed.map((name) => name.toLowerCase());
    const all = lost.length === 0 ? this.removed : new Set([...this.removed, ...lost]);
    return new OpenColumns(this.analyzer, this.source, all, { below: this, carry });
  }

  /** Takes the columns that only other branches named, since a step that keeps the rest keeps those too. */
  takeAllSeen(): void {
    for (const [key, name] of this.seenIn(this.analyzer.session)) if (!this.removed.has(key)) this.take(name);
  }
}

const NONE_REMOVED: ReadonlySet<string> = new Set();

/** The rest of a source, whose columns `add` makes on demand. */
export function restColumn(
  analyzer: Analyzer,
  rest: Attribute,
  add: (name: string) => Attribute,
  listsAllRead?: boolean,
): FrameColumn {
  return { ...frameColumn(rest), open: new OpenColumns(analyzer, { listsAllRead }, NONE_REMOVED, { make: add }) };
}

/** Gives the pass that adds the demanded columns to a plan. Its results are interned, and shared between plans. */
export function completer(demands: Demands, interner: Interner): (plan: Plan) => Plan {
  if (demands.isEmpty) return (plan) => plan;
  const completed = new Map<Plan, Plan>();
  const lookUp = (plan: Plan): Plan => completed.get(plan) as Plan;

  const complete = (plan: Plan): Plan => {
    const inputs = inputsOf(plan);
    const demanded = "columns" in plan ? demands.of(plan.columns) : undefined;
    const added = demanded?.size ? [...demanded.values()] : undefined;
    if (!added && inputs.every((input) => lookUp(input) === input)) return plan;
    return interner.intern(plan.origin, ["completed", plan, ...inputs.map(lookUp)], added, () =>
      mapInputs(
        added && "columns" in plan ? ({ ...plan, columns: [...plan.columns, ...added] } as Plan) : plan,
        lookUp,
      ),
    );
  };

  return (root) => {
    for (const plan of postOrder(root, (next) => (completed.has(next) ? [] : inputsOf(next))))
      if (!completed.has(plan)) completed.set(plan, complete(plan));
    return lookUp(root);
  };
}
