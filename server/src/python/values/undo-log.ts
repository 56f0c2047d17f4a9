import type { Binding } from "./value";

let clock = 0;

/** A logical clock, which tells whether a value was created before a branch began or inside it. */
export const now = (): number => clock;

/** The variables of a scope, the attributes of an object or the entries of a dict. */
export class Store extends Map<string, Binding> {
  readonly createdAt = clock;
}

export type Changes = Map<Store, Map<string, Binding | undefined>>;

/** Lets a branch be run and undone, at a cost in proportion to what it writes. */
export class UndoLog {
  /** When the innermost condition that cannot be told began. A change to an older value may not happen in a real run. */
  conditionalSince = 0;
  private branchStart = 0;
  private overwritten: Changes = new Map();

  write(store: Store, key: string, value: Binding): void {
    if (store.createdAt < this.branchStart) {
      const before = this.overwritten.get(store) ?? new Map<string, Binding | undefined>();
      this.overwritten.set(store, before);
      if (!before.has(key)) before.set(key, store.get(key));
    }
    store.set(key, value);
  }

  /** Marks the code that follows as conditional, as it is after a `continue` under an unknown condition. */
  enterConditional(): void {
    this.conditionalSince = ++clock;
  }

  /** Runs `branch`, undoes its writes, and returns them. */
  attempt(branch: () => void): Changes {
    const { branchStart, overwritten, conditionalSince } = this;
    const changes: Changes = new Map();
    this.enterConditional();
    this.branchStart = clock;
    this.overwritten = changes;
    branch();
    for (const [store, values] of changes) {
      for (const [key, before] of values) {
        values.set(key, store.get(key));
        if (before) store.set(key, before);
        else store.delete(key);
      }
    }
    this.branchStart = branchStart;
    this.overwritten = overwritten;
    this.conditionalSince = conditionalSince;
    return changes;
  }
}
