import { concatMap } from "@joinlens/engine/base";
import type {
  Attribute,
  Binary,
  Call,
  Comprehension,
  Conditional,
  Dictionary,
  Expression,
  Name,
  Parenthesized,
  Subscript,
} from "../syntax/nodes";
import { dict, extend, formOfItems, itemsOf, keywordsOf, list, pairsOf } from "../values/collections";
import { callAt, Invocation, NO_KEYWORDS } from "../values/invocation";
import { filledList } from "../values/job-values";
import { type Context, sourceOf } from "../values/place";
import { Scope } from "../values/scope";
import { text } from "../values/text";
import {
  external,
  foreign,
  isSymbolic,
  NONE,
  resolved,
  truthOf,
  truthValue,
  type Unknown,
  unknown,
  type Value,
} from "../values/value";
import { computedFrom, filled, variableSpelled } from "../values/variables";
import { recognized } from "./annotations";
import { boundByComment } from "./binding-comments";
import { decide, defaultNumber, type Exit, exploreAll, mergeValues } from "./branches";
import { callMethod, callValue } from "./calls";
import { inheritedMember } from "./classes";
import { closureOf } from "./functions";
import { iterate } from "./loops";
import { attributeOf, itemOf, sliceOf } from "./members";
import { namedByCall } from "./naming";
import { operate, operateOnOne } from "./operators";
import { assign } from "./statements";
import { evaluateStrings } from "./strings";
import { skip } from "./unreached";

type Link = Attribute | Subscript | Call | Binary | Parenthesized;

/** The operand that a link of a chain works on. A method call works on its receiver. */
function baseOf(node: Expression): Expression | undefined {
  switch (node.kind) {
    case "call":
      return node.callee.kind === "attribute" ? node.callee.object : node.callee;
    case "attribute":
    case "subscript":
      return node.object;
    case "binary":
      return node.left;
    case "parenthesized":
      return node.value;
    default:
      return undefined;
  }
}

/** A chain is followed in a loop, so its length is no limit. */
export function evaluate(node: Expression, at: Context): Value {
  const links: Link[] = [];
  let head = node;
  for (let base = baseOf(head); base; base = baseOf(head)) {
    links.push(head as Link);
    head = base;
  }
  at.evaluation.steps += links.length + 1;
  let value = evaluateHead(head as Exclude<Expression, Link>, at);
  for (let link = links.pop(); link; link = links.pop()) value = follow(link, value, at);
  return value;
}

function follow(node: Link, base: Value, at: Context): Value {
  switch (node.kind) {
    case "parenthesized":
      return base;
    case "attribute":
      return boundByComment(attribute(node, base, at), node, at);
    case "subscript": {
      if (node.index.kind !== "slice") return boundByComment(subscript(node, base, at), node, at);
      const { lower, upper, step } = node.index;
      const bounds = [lower, upper, step].map((bound) => (bound ? evaluate(bound, at) : NONE));
      const own = base.kind === "native" && !step && base.slice?.(bounds[0] as Value);
      return own || computedFrom(sliceOf(filled(base), ...bounds), [base]);
    }
    case "call":
      return boundByComment(call(node, base, at), node, at);
    case "binary":
      if (node.operator === "and" || node.operator === "or") return shortCircuit(node, filled(base), at);
      return binary(node, base, evaluate(node.right, at), at);
  }
}

function binary(node: Binary, left: Value, right: Value, at: Context): Value {
  const { operator } = node;
  const place = { at, node };
  const isAsked = right.kind === "instance" && /^(not )?in$/.test(operator);
  if (!isAsked || !inheritedMember(right.class.mro, "__contains__")) return operate(operator, left, right, place);
  const isIn = truthOf(callMethod(right, "__contains__", callAt(place, left)));
  return truthValue(isIn === undefined ? undefined : isIn === (operator === "in"));
}

/** OmegaConf and its like read settings as attributes. */
function attribute(node: Attribute, base: Value, at: Context): Value {
  const { id } = node.name;
  const isSetting = base.kind === "dict" && base.variableAt && !at.evaluation.libraries.builtinTypes.dict.has(id);
  return isSetting ? itemOf(base, text(id), { at, node }) : attributeOf(base, id, { at, node });
}

function subscript(node: Subscript, base: Value, at: Context): Value {
  const written = evaluate(node.index, at);
  const index = base.kind === "dict" || base.kind === "class" ? filled(written) : written;
  const item = itemOf(base, index, { at, node });
  return computedFrom(item, base.kind === "list" || base.kind === "text" ? [base, index] : [index]);
}

/** `tables.name(1)` is tried as a column's method. No variable's text has that method, so none would give the result. */
const isOnlyGuessed = ({ candidate }: Unknown, { callee }: Call, { evaluation }: Context): boolean =>
  candidate !== undefined && callee.kind === "attribute" && !evaluation.libraries.builtinTypes.text.has(callee.name.id);

function call(node: Call, base: Value, at: Context): Value {
  const invocation = invocationOf(node, at);
  const { callee } = node;
  const result =
    callee.kind === "attribute" ? callMethod(base, callee.name.id, invocation) : callValue(base, invocation);
  if (result.kind !== "unknown" && result.kind !== "text") return result;
  // Only a call that is modelled would give more for knowing its arguments.
  if (
    result.kind === "unknown" &&
    ((invocation.signature.api && !isOnlyGuessed(result, node, at)) || base.kind === "class")
  )
    computedFrom(result, [base, ...invocation.args]);
  else if (base.kind === "unknown" && base.computedFrom) computedFrom(result, base.computedFrom);
  return namedByCall(result, node, base, invocation);
}

function invocationOf(node: Call, at: Context): Invocation {
  const args: Value[] = [];
  let keywords: Map<string, Value> | undefined;
  let open: Invocation["open"] = "";
  let spreads: Value[] | undefined;
  for (const arg of node.args) {
    if (arg.kind === "keyword") keywords = (keywords ?? new Map()).set(arg.name.id, evaluate(arg.value, at));
    else if (arg.kind !== "starred") args.push(evaluate(arg, at));
    else if (arg.stars === "*") {
      const source = filledList(evaluate(arg.value, at));
      const passed = itemsOf(source);
      for (const item of passed.items) args.push(item);
      if (passed.open) [open, spreads] = ["*", [...(spreads ?? []), source]];
    } else {
      const passed = evaluate(arg.value, at);
      if (passed.kind === "dict") keywords = new Map([...(keywords ?? []), ...keywordsOf(passed)]);
      if (passed.kind !== "dict" || passed.open) open ||= "**";
    }
  }
  const invocation = new Invocation(at, node, args, keywords ?? NO_KEYWORDS, open, true);
  invocation.spreads = spreads;
  return invocation;
}

function dictionaryOf({ entries }: Dictionary, at: Context): Value {
  let open = false;
  const pairs = entries.flatMap((entry): [Value, Value][] => {
    if (entry.kind === "pair") return [[evaluate(entry.key, at), evaluate(entry.value, at)]];
    const other = evaluate(entry, at);
    open ||= other.kind !== "dict" || other.open;
    return other.kind === "dict" ? pairsOf(other) : [];
  });
  return dict(pairs, open);
}

function evaluateHead(node: Exclude<Expression, Link>, at: Context): Value {
  switch (node.kind) {
    case "name":
      return boundByComment(readName(node, at), node, at);
    case "constant":
      return node;
    case "string":
      return evaluateStrings(node, at, evaluate);
    case "list":
    case "tuple":
    case "set": {
      let open = false;
      const items = concatMap(node.items, (item) => {
        if (item.kind !== "starred") return evaluate(item, at);
        const spread = itemsOf(evaluate(item.value, at));
        open ||= spread.open;
        return spread.items;
      });
      return list(items, open, node.kind);
    }
    case "dict":
      return dictionaryOf(node, at);
    case "pair":
      return list([evaluate(node.key, at), evaluate(node.value, at)]);
    case "starred":
      return evaluate(node.value, at);
    case "unary":
      return operateOnOne(node.operator, evaluate(node.operand, at), at.evaluation);
    case "conditional":
      return choose(node, at);
    case "comprehension":
      return comprehend(node, at);
    case "lambda":
      return closureOf(node, at);
    case "walrus": {
      const value = evaluate(node.value, at);
      assign(node.target, value, at);
      return value;
    }
    case "yield": {
      const value = node.value ? evaluate(node.value, at) : NONE;
      if (at.activation)
        extend(at.activation.yielded, itemsOf(node.from ? value : list([value])), at.evaluation.undoLog);
      return unknown("yield");
    }
    case "slice":
      return unknown("slice");
    case "other":
      for (const part of node.parts) evaluate(part, at);
      return unknown("value");
  }
}

/** Whether a bracket follows the name, with at most `spaces` between them. */
export function isCalled({ end }: Name, at: Context, spaces: number): boolean {
  return sourceOf(at, { start: end, end: end + spaces + 1 })
    .trimStart()
    .startsWith("(");
}

function undefinedName(node: Name, at: Context): Value {
  const { id } = node;
  const { evaluation } = at;
  const { libraries } = evaluation;
  // Python allows `import *` only at the top of a module.
  const { module } = at.scope;
  const starred = libraries.starredName(module.starred, id);
  if (starred) return starred;
  const home = [...module.starred, "builtins"].find((path) => libraries.functions.has(`${path}.${id}`));
  if (home) return libraries.member(home, id, evaluation);
  if (id === "__file__") return text(at.file.path);
  // Python sets these, so no variable does.
  if (/^__(package|spec|doc|path|loader)__$/.test(id)) return foreign(id);
  const path = libraries.globals.get(id);
  const given = path === undefined ? libraries.undefinedName(node, at) : external(path);
  if (given) return given;
  module.undefinedNames ??= new Map();
  const variable = variableSpelled(id, "parameter", evaluation);
  const value =
    module.undefinedNames.get(id) ??
    recognized(unknown(id, { named: true, place: { at, node }, variable }), evaluation);
  module.undefinedNames.set(id, value);
  return value;
}

const readName = (node: Name, at: Context): Value => resolved(at.scope.find(node.id)) ?? undefinedName(node, at);

function skipExpression(node: Expression, at: Context): void {
  if (node.kind === "call" || node.kind === "parenthesized" || node.kind === "conditional")
    skip([node], at, (later) => evaluate(node, later));
}

function reach(node: Expression, at: Context): Value {
  at.evaluation.reached.add(node);
  return evaluate(node, at);
}

/** `and` and `or`. */
function shortCircuit(node: Binary, left: Value, at: Context): Value {
  const truth = truthOf(left);
  const stopsAt = node.operator === "or";
  if (truth === stopsAt) {
    skipExpression(node.right, at);
    return left;
  }
  const right = reach(node.right, at);
  if (truth !== undefined) return right;
  if (right.kind === "constant" || right.kind === "unknown") {
    if (!stopsAt && truthOf(right) === false) return right;
    const number = stopsAt ? defaultNumber([left, right], { at, node }) : undefined;
    if (number) return number;
    return left.kind !== "unknown" || left.onDecision || right.kind === "constant" ? left : right;
  }
  return stopsAt || isSymbolic(left) ? mergeValues([left, right], { at, node }) : unknown("condition");
}

/** `a if test else b`. */
function choose(node: Conditional, at: Context): Value {
  const place = { at, node: node.test };
  const truth = decide(evaluate(node.test, at), place);
  if (truth === undefined) {
    const values: Value[] = [];
    exploreAll(
      place,
      [node.body, node.otherwise].map((arm) => () => void values.push(reach(arm, at))),
    );
    return mergeValues(values, place);
  }
  skipExpression(truth ? node.otherwise : node.body, at);
  return reach(truth ? node.body : node.otherwise, at);
}

function comprehend(node: Comprehension, outer: Context): Value {
  const at = { ...outer, scope: new Scope(outer.scope) };
  const made: Value[] = [];
  let open = false;
  let isSummary = false;
  const fromClause = (index: number): Exit => {
    const clause = node.clauses[index];
    if (!clause) return void made.push(reach(node.element, at));
    const { target } = clause;
    const source = evaluate(clause.source, at);
    if (!target) {
      open ||= truthOf(source) === undefined;
      return truthOf(source) === false ? undefined : fromClause(index + 1);
    }
    const { exact } = iterate({ at, node }, source, sourceOf(at, target), (item) => {
      assign(target, item, at);
      return fromClause(index + 1);
    });
    open ||= !exact;
    isSummary ||= !exact && (itemsOf(source).items.length === 0 || formOfItems(itemsOf(source)) !== undefined);
    return undefined;
  };
  fromClause(0);
  if (made.length === 0) skipExpression(node.element, at);
  const [only] = made;
  if (isSummary && made.length === 1 && only?.kind === "text") made[0] = { ...only, oneOfMany: true };
  if (node.makes !== "dict") return list(made, open, node.makes === "set" ? "set" : "list");
  return dict(
    made.map((pair) => itemsOf(pair).items as [Value, Value]).filter((pair) => pair.length === 2),
    open,
  );
}
