import { Store } from "./undo-log";
import type { Binding, Class, Value } from "./value";

export class Scope {
  readonly variables = new Store();
  readonly module: Scope;
  /** The scopes that `global` and `nonlocal` send a name's assignments to. */
  redirected: Map<string, Scope> | undefined;
  /** How many sites were made before each import: of a name, of `path.*`, or of a whole `path.`. */
  imports: Map<string, number> | undefined;
  /** For a module: the modelled libraries that it imports with `*`. */
  starred: readonly string[] = [];
  /** What `joinlens:` comments bind, by the name as it is written. */
  commentBindings: Map<string, () => Value> | undefined;
  /** For a module: what its undefined names are taken to be. */
  undefinedNames: Map<string, Value> | undefined;

  /** `owner` is set on the body of a class, whose names its methods do not see. */
  constructor(
    readonly parent?: Scope,
    readonly owner?: Class,
  ) {
    this.module = parent?.module ?? this;
    if (owner) this.variables = owner.members;
  }

  /** This scope and those whose names it sees, innermost first. */
  visible(): Scope[] {
    const scopes: Scope[] = [this];
    for (let scope = this.parent; scope; scope = scope.parent) if (!scope.owner) scopes.push(scope);
    return scopes;
  }

  find(name: string): Binding | undefined {
    let found = this.variables.get(name);
    for (let scope = this.parent; scope && !found; scope = scope.parent) {
      if (!scope.owner) found = scope.variables.get(name);
    }
    return found;
  }

  /** The class whose body holds this scope. */
  get enclosingClass(): Class | undefined {
    return this.owner ?? this.parent?.enclosingClass;
  }
}
