import type { Phrase } from "@joinlens/engine/base";
import {
  applyFilter,
  applyTest,
  callMethod,
  changesItsObject,
  isStringMethod,
  memberOf,
  operate,
  sliceOf,
} from "./builtins";
import type { Arguments, Expression } from "./expressions";
import { type Call, HostObject, isOpen, textOf, truthOf, Unknown, type Value } from "./values";

/** Expressions and nodes, for one template with all that it calls. Past this many, every value is unknown. */
const MAX_STEPS = 50_000;

/** The names that the program which renders gives to a template. */
export interface Globals {
  named(name: string): Value;
  packaged(inPackage: string, name: string): Value;
  /** The value of a name that nothing defines, with the members that follow it: `params.day`. */
  free(path: readonly string[], fallback?: Value): Value;
}

/** A value, with what was assumed on the way to it. */
export interface Traced<Result = Value> {
  readonly value: Result;
  readonly assumptions: readonly Phrase[];
}

export class Scope {
  readonly own = new Map<string, Traced>();

  constructor(
    readonly globals: Globals,
    private readonly outer?: Scope,
  ) {}

  inner(): Scope {
    return new Scope(this.globals, this);
  }

  find(name: string): Traced | undefined {
    return this.own.get(name) ?? this.outer?.find(name);
  }
}

const orUnknown = (result: Value, { source }: Expression, ...inputs: readonly Value[]): Value =>
  result === undefined ? Unknown.from(source, ...inputs) : result;

const valuesOf = ({ args, keywords }: Call): Value[] => [...args, ...keywords.values()];

/** Evaluates Jinja's expressions over values that may be unknown. It runs nothing of the user's. */
export class Evaluator {
  /** How many conditions and loops that cannot be told stand around the code under way. */
  conditionalDepth = 0;
  private steps = 0;
  private assumptions = new Set<Phrase>();
  /** The lists and dicts that were changed in a way that cannot be told. */
  private readonly spoilt = new WeakSet<object>();

  get exhausted(): boolean {
    return this.steps > MAX_STEPS;
  }

  count(steps: number): void {
    this.steps += steps;
  }

  assume(assumption: Phrase | undefined): void {
    if (assumption) this.assumptions.add(assumption);
  }

  traced<Result>(work: () => Result): Traced<Result> {
    const outer = this.assumptions;
    this.assumptions = new Set();
    try {
      return { value: work(), assumptions: [...this.assumptions] };
    } finally {
      for (const assumption of this.assumptions) outer.add(assumption);
      this.assumptions = outer;
    }
  }

  /** Does work whose assumptions are not worth stating. */
  untraced<Result>(work: () => Result): Result {
    const outer = new Set(this.assumptions);
    const result = work();
    this.assumptions = outer;
    return result;
  }

  evaluate(expression: Expression, scope: Scope): Value {
    this.steps++;
    if (this.exhausted) return Unknown.from(expression.source);
    const value = this.valueOf(expression, scope);
    // Work on a long value takes as long as many steps.
    if (typeof value === "string" || Array.isArray(value)) this.steps += value.length >> (Array.isArray(value) ? 3 : 9);
    return typeof value === "object" && value && this.spoilt.has(value) ? Unknown.from(expression.source) : value;
  }

  private valueOf(expression: Expression, scope: Scope): Value {
    const of = (part: Expression): Value => this.evaluate(part, scope);
    const path = this.freePath(expression, scope);
    if (path) return scope.globals.free(path);
    switch (expression.kind) {
      case "literal":
        return expression.value;
      case "name": {
        const bound = scope.find(expression.name);
        for (const assumption of bound?.assumptions ?? []) this.assume(assumption);
        return bound ? bound.value : scope.globals.named(expression.name);
      }
      case "list":
        return expression.items.map(of);
      case "dict":
        return new Map(expression.entries.map(([key, value]) => [textOf(of(key)), of(value)]));
      case "member":
        return memberOf(of(expression.object), of(expression.key), expression.source);
      case "slice": {
        const { object, from, to } = expression;
        const whole = of(object);
        return orUnknown(sliceOf(whole, from && of(from), to && of(to)), expression, whole);
      }
      case "call":
        return this.call(expression, scope);
      case "filter": {
        const call = this.argumentsOf(expression, scope);
        const defaulted = expression.name === "default" && this.freePath(expression.input, scope);
        if (defaulted) return scope.globals.free(defaulted, call.args[0]);
        const input = of(expression.input);
        return orUnknown(applyFilter(expression.name, input, call), expression, input, ...call.args);
      }
      case "test": {
        const input = of(expression.input);
        return orUnknown(applyTest(expression.name, input), expression, input);
      }
      case "not": {
        const operand = of(expression.operand);
        return operand instanceof Unknown ? Unknown.from(expression.source, operand) : !truthOf(operand);
      }
      case "binary":
        return this.binary(expression, scope);
      case "if": {
        const test = of(expression.test);
        if (test instanceof Unknown) return Unknown.from(expression.source, test);
        const taken = truthOf(test) ? expression.body : expression.otherwise;
        return taken && of(taken);
      }
      case "unread":
        return Unknown.from(expression.source);
    }
  }

  private freePath(expression: Expression, scope: Scope): string[] | undefined {
    if (expression.kind === "name") {
      const { name } = expression;
      return scope.find(name) || scope.globals.named(name) !== undefined ? undefined : [name];
    }
    if (expression.kind !== "member") return undefined;
    const { object, key } = expression;
    if (key.kind !== "literal" || typeof key.value !== "string") return undefined;
    return this.freePath(object, scope)?.concat(key.value);
  }

  private binary(expression: Expression & { kind: "binary" }, scope: Scope): Value {
    const { operator } = expression;
    const left = this.evaluate(expression.left, scope);
    const settles = operator === "or" ? true : operator === "and" ? false : undefined;
    if (settles !== undefined && truthOf(left) === settles) return left;
    const right = this.evaluate(expression.right, scope);
    if (settles === undefined) return orUnknown(operate(operator, left, right), expression, left, right);
    return left instanceof Unknown && right !== settles ? Unknown.from(expression.source, left) : right;
  }

  private argumentsOf({ args, keywords }: Arguments, scope: Scope): Call {
    return {
      args: args.map((arg) => this.evaluate(arg, scope)),
      keywords: new Map([...keywords].map(([name, arg]) => [name, this.evaluate(arg, scope)])),
    };
  }

  private call(expression: Expression & { kind: "call" }, scope: Scope): Value {
    const { callee } = expression;
    const call = this.argumentsOf(expression, scope);
    const invoke = (value: Value): Value => {
      const callable = value instanceof HostObject ? value.call : value;
      return orUnknown(typeof callable === "function" ? callable(call) : undefined, expression, ...valuesOf(call));
    };
    const path = this.freePath(callee, scope);
    if (callee.kind !== "member" || callee.key.kind !== "literal")
      return invoke(path ? undefined : this.evaluate(callee, scope));
    const [name, [key, fallback]] = [textOf(callee.key.value), call.args];
    if (path && name === "get" && typeof key === "string" && !isOpen(key))
      return scope.globals.free([...path.slice(0, -1), key], fallback);
    if (path && !isStringMethod(name)) return invoke(scope.globals.packaged(path.slice(0, -1).join("."), name));
    const object = this.evaluate(callee.object, scope);
    if (object instanceof HostObject) return invoke(object.member(name));
    const result = callMethod(object instanceof Unknown && isStringMethod(name) ? textOf(object) : object, name, call);
    if (
      changesItsObject(name) &&
      (result === undefined || this.conditionalDepth > 0) &&
      typeof object === "object" &&
      object
    )
      this.spoilt.add(object);
    return orUnknown(result, expression, object, ...call.args);
  }
}
