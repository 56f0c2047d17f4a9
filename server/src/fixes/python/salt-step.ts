import { code, type Origin, phrase, sameName } from "@joinlens/engine/base";
import {
  type Attribute,
  childrenOf,
  type Join,
  operatorsOf,
  otherSide,
  outputOf,
  SIDES,
  type Side,
} from "@joinlens/engine/logical";
import type { Expression } from "../../python/syntax/nodes";
import type { FixContext } from "../context";
import { refuse } from "../context";
import { readsThrough } from "../later-uses";
import { addStepAfter, bracketed, isMethodCall, removeCall } from "./chain";
import { Draft } from "./draft";
import type { SaltedRows } from "./expressions";
import { itemsRemoved, plainString } from "./text";

/** The call that makes one side's salt column, in a form that can be edited. */
export interface SaltStep {
  readonly draft: Draft;
  /** What it is given. */
  readonly input: readonly Attribute[];
  readonly rows: SaltedRows;
  redefine(salt: string): void;
  remove(): void;
}

type Editing = Pick<SaltStep, "redefine" | "remove">;

function inWithColumn(draft: Draft): Editing | undefined {
  const { receiver, arguments: passed } = draft.around;
  const value = passed.get("col");
  if (!value || !receiver) return undefined;
  return { redefine: (salt) => draft.replace(value, salt), remove: () => removeCall(draft, receiver) };
}

function inList(draft: Draft, items: readonly Expression[], item: Expression, redefine: Editing["redefine"]): Editing {
  const others = items.filter((each) => each !== item);
  const remove = (): void => {
    const { receiver } = draft.around;
    if (receiver && others.every((other) => plainString(draft, other) === "*") && others.length <= 1)
      removeCall(draft, receiver);
    else for (const range of itemsRemoved(items, [item])) draft.replace(range, "");
  };
  return { redefine, remove };
}

function inWithColumns(draft: Draft, name: string): Editing | undefined {
  const [map] = draft.around.call.args;
  const entries = map?.kind === "dict" ? map.entries : [];
  const entry = entries.find((each) => each.kind === "pair" && sameName(plainString(draft, each.key) ?? "", name));
  return entry?.kind === "pair" ? inList(draft, entries, entry, (salt) => draft.replace(entry.value, salt)) : undefined;
}

function inSelect(draft: Draft, name: string): Editing | undefined {
  const { call } = draft.around;
  const items = call.args.filter((arg) => arg.kind !== "keyword");
  for (const item of items) {
    const alias = isMethodCall(item) && item.callee.name.id === "alias" ? plainString(draft, item.args[0]) : undefined;
    if (isMethodCall(item) && alias && sameName(alias, name))
      return inList(draft, items, item, (salt) => draft.replace(item.callee.object, salt));
  }
  const last = items.at(-1);
  const sqlAlias = last?.kind === "string" ? /\bas\s+(\w+)\s*["']+$/i.exec(draft.textOf(last))?.[1] : undefined;
  if (!last || !sqlAlias || !sameName(sqlAlias, name) || items.length < 2 || !isMethodCall(call)) return undefined;
  return inList(draft, items, last, (salt) => {
    for (const range of itemsRemoved(items, [last])) draft.replace(range, "");
    addStepAfter(draft, call, `withColumn(${draft.string(name)}, ${salt})`);
  });
}

/** The side of a cross join that is one column of salts, made from no table. */
const saltsOf = (cross: Join): Side | undefined =>
  SIDES.findLast(
    (side) => cross.written?.[side].length === 1 && operatorsOf(cross[side]).every(({ kind }) => kind !== "scan"),
  );

/** `dim.crossJoin(salts)`, either way round. */
function inCrossJoin(draft: Draft, cross: Join, saltSide: Side, { program }: FixContext): Editing | undefined {
  const { call, receiver, arguments: passed } = draft.around;
  const other = passed.get("other");
  const salts = cross.written?.[saltSide][0];
  if (!receiver || !other || !salts || cross.condition || !isMethodCall(call)) return undefined;
  const origins = new Set(operatorsOf(cross[saltSide]).map(({ origin }) => origin));
  const isReadDirectly = readsThrough(cross, program).some(({ owner, parts }) =>
    owner ? origins.has(owner.origin) : parts.at(-2) === salts.qualifier.at(-1),
  );
  const step = (salt: string): string =>
    isReadDirectly
      ? refuse(phrase`Later code reads ${code(salts.name)} from the table of salts, which the fix would take away.`)
      : `withColumn(${draft.string(salts.name)}, ${salt})`;
  if (saltSide === "left") {
    return {
      redefine: (salt) => draft.replace(call, `${bracketed(draft, other)}.${step(salt)}`),
      remove: () => draft.replace(call, bracketed(draft, other)),
    };
  }
  return {
    redefine: (salt) => draft.replace({ start: call.callee.name.start, end: call.end }, step(salt)),
    remove: () => removeCall(draft, receiver),
  };
}

function inProjection(draft: Draft, name: string): Editing | undefined {
  const { api } = draft.site;
  if (api === "withColumn") return inWithColumn(draft);
  if (api === "withColumns") return inWithColumns(draft, name);
  return api === "select" || api === "selectExpr" ? inSelect(draft, name) : undefined;
}

/** Finds the call that makes a salt, unless that is SQL or cannot be taken apart. */
export function saltStep(origin: Origin, name: string, join: Join, context: FixContext): SaltStep | undefined {
  if (context.sites.get(origin).syntax?.language !== "python") return undefined;
  const draft = new Draft(origin, context);
  // One call can make several operators. The lowest comes first.
  const own = operatorsOf(join).filter((plan) => plan.origin === origin);
  const cross = own.find((plan) => plan.kind === "join");
  const saltSide = cross && saltsOf(cross);
  const input = cross ? saltSide && cross[otherSide(saltSide)] : own.flatMap(childrenOf)[0];
  const editing = cross ? saltSide && inCrossJoin(draft, cross, saltSide, context) : inProjection(draft, name);
  const { receiver, arguments: passed } = draft.around;
  // A salt that leaves a `selectExpr` is made from that step's result, which has no variable.
  const node = draft.site.api === "selectExpr" ? undefined : saltSide === "left" ? passed.get("other") : receiver;
  return input && editing && { draft, input: outputOf(input), rows: { node, plan: input }, ...editing };
}
