import { build, callTerm, type Frame, nameTerm, type Term, unknownTerm } from "@joinlens/engine/analyzer";
import { literal } from "@joinlens/engine/logical";
import { type DataType, isNumeric } from "@joinlens/engine/spark";
import { pairsOf, spread } from "../values/collections";
import { holdsHole, textOf } from "../values/text";
import { given, NONE, type Value } from "../values/value";
import { steps } from "./step";
import { termOf } from "./terms";

/** The known names among those that `subset` picks, and whether there may be others. */
function subsetOf(frame: Frame, subset: Value | undefined): { names: string[]; open: boolean } {
  const chosen = given(subset) && spread([subset as Value]);
  const all = chosen
    ? chosen.items.map((item) => textOf(item).text)
    : frame.columns.map(({ name, open }) => (open ? "${}" : name));
  const names = all.filter((name) => !holdsHole(name));
  return { names, open: names.length < all.length || (chosen?.open ?? false) };
}

function typeOf(frame: Frame, name: string): DataType | undefined {
  const type = frame.columns.find(({ key }) => key === name.toLowerCase())?.attribute.type;
  return type?.kind === "unknown" ? undefined : type;
}

/** A value applies only to the columns of its own kind. */
function appliesTo(type: DataType | undefined, value: Value): boolean {
  if (!type || (value.kind !== "constant" && value.kind !== "text")) return true;
  if (value.kind === "text") return type.kind === "string";
  return typeof value.value === "boolean" ? type.kind === "boolean" : isNumeric(type);
}

export const MISSING_VALUE_STEPS = steps({
  "fillna(value, subset)": (frame, call, value = NONE, subset) => {
    const fills =
      value.kind === "dict"
        ? pairsOf(value).map(([name, fill]) => [textOf(name).text, fill] as const)
        : subsetOf(frame, subset).names.flatMap((name) =>
            appliesTo(typeOf(frame, name), value) ? [[name, value] as const] : [],
          );
    const columns = fills.map(([name, fill]): [string, Term] => {
      const [type, child] = [typeOf(frame, name), termOf(fill, "literals")];
      return [name, callTerm("coalesce", nameTerm(name), type ? { kind: "cast", child, type } : child)];
    });
    return build.withColumns(
      frame,
      columns.filter(([name]) => !holdsHole(name)),
      call.origin,
    );
  },
  "dropna(how, thresh, subset)": (frame, call, how, thresh, subset) => {
    const { names, open } = subsetOf(frame, subset);
    const isAny = !given(thresh) && (!given(how) || textOf(how as Value).text === "any");
    const tests = isAny ? names.map((name) => callTerm("isnotnull", nameTerm(name))) : [];
    const [first = literal(true), ...others] = isAny && !open ? tests : [...tests, unknownTerm("dropna")];
    return build.filter(
      frame,
      others.reduce((a, b) => callTerm("and", a, b), first),
      call.origin,
    );
  },
  "replace(to_replace, value, subset)": (frame, call, old = NONE, _, subset) => {
    const names = subsetOf(frame, subset).names.filter((name) => appliesTo(typeOf(frame, name), old));
    const changed = (name: string): Term => ({
      kind: "opaque",
      cause: "unknown",
      label: "replace",
      args: [nameTerm(name)],
      type: typeOf(frame, name),
    });
    return build.withColumns(
      frame,
      names.map((name) => [name, changed(name)]),
      call.origin,
    );
  },
});
