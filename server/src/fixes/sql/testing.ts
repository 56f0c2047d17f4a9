import { plainText } from "@joinlens/engine/base";
import { hotLists, saltingOf, withHotTests } from "@joinlens/engine/fixes";
import { newAttribute, operatorsOf, subqueriesOf } from "@joinlens/engine/logical";
import { UNKNOWN } from "@joinlens/engine/spark";
import { applyToText } from "../../documents/mapping";
import { lower } from "../../sql/testing";
import { writeSqlFix } from "./index";

export const TABLES = {
  facts: "id bigint, k int, day string, amount int",
  dims: "k int, day string, name string, size int",
  tags: "name string, tag string",
};

/** `t.k` or `k`, among the columns of one side. */
function columnOf(join, side, spelled) {
  const [name, qualifier] = spelled.split(".").reverse();
  const fits = (column) => column.name === name && (!qualifier || column.qualifier.at(-1) === qualifier);
  const unlisted = { name, qualifier: join.written[side][0].qualifier, attribute: newAttribute(name, UNKNOWN) };
  return join.written[side].find(fits) ?? unlisted;
}

function pairOf(join, spelled) {
  const [left, right] = ["left", "right"].map((side) => columnOf(join, side, spelled));
  return { left, right, type: left.attribute.type };
}

const hotOf = (key, { values, nulls = false }) => ({ key, values, nulls, lists: hotLists(values, key.type) });

const STRATEGIES = { broadcast: "broadcast", "shuffle-hash": "shuffle_hash", "merge-hint": "merge" };

/** Turns the names in a request into the columns and origins of a fix, without asking whether it is wise. */
function fixOf({ joins, program, operators }, { at = -1, by = [], hot, keys = [], keep = [], salt, ...rest }) {
  const join = joins.at(at);
  const makesSalt = (plan) =>
    (plan.added ?? []).some(({ name }) => name === salt) ||
    (plan.kind === "project" &&
      plan.columns.some(({ attribute, expr }) => attribute.name === salt && expr.kind !== "attribute")) ||
    (plan.kind === "join" && plan.type === "cross");
  const definitionOf = (side) => operatorsOf(join[side]).find(makesSalt)?.origin;
  const values = hot && hotOf(pairOf(join, hot.key ?? "k"), hot);
  const columns = by.map((name) => columnOf(join, rest.spread, name));
  const source = { columns, read: [], readsAll: true, wholeRow: true };
  return {
    join,
    strategy: STRATEGIES[rest.id],
    replaces: (rest.replacing ?? []).map((index) => program.hints.toReversed()[index].origin),
    ...rest,
    ...(rest.spread
      ? saltingOf(rest.spread, rest.factor, source, values)
      : { hot: values && withHotTests(values, rest.hotSide) }),
    keys: keys.map((name) => pairOf(join, name)),
    keep: keep.map((name) => columnOf(join, rest.side, name)),
    salt: salt && pairOf(join, salt),
    definitions: salt && { left: definitionOf("left"), right: definitionOf("right") },
    subquery: operators.flatMap(subqueriesOf)[0]?.origin,
  };
}

/** The source after a fix, or the reason for its refusal. `request` may be a function of the program. */
export function fixed(code, request, settings = {}): string {
  const lowered = lower(code, { tables: TABLES, ...settings });
  const { join, ...joinless } = typeof request === "function" ? request(lowered.program) : fixOf(lowered, request);
  const written = writeSqlFix(join && joinless.id !== "not-exists" ? { join, ...joinless } : joinless, lowered);
  if ("refused" in written) return `Refused: ${plainText(written.refused, String)}`;
  return applyToText(written.edits[0].unit.text, written.edits);
}
