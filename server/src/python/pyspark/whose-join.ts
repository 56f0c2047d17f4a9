import { parseJoinType } from "@joinlens/engine/analyzer";
import { spread } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { likelyText } from "../values/text";
import type { Unknown, Value } from "../values/value";

const JOIN_PARAMETERS = ["other", "on", "how"];

/** Whether a value shows that the call it is passed to, or made on, is Spark's. */
function isSparks(value: Value): boolean {
  if (value.kind !== "unknown") return value.kind === "frame" || value.kind === "column";
  let source = value;
  while (source.pending && !source.frame) source = source.pending.on;
  return source.frame !== undefined || source.family === "spark" || source.member?.of.frame !== undefined;
}

export const hasSparkArgument = ({ args, keywords }: Invocation): boolean =>
  spread([...args, ...keywords.values()]).items.some(isSparks);

const looksLikeFrame = (value: Value): boolean =>
  value.kind === "unknown" &&
  (value.pending !== undefined || /(^|[._])(df|sdf|dataframe)([._\d]|$)|[a-z]D[Ff]\d*$/i.test(value.label));

/** Strings, paths, threads, RDDs, pandas, Polars and SQLAlchemy have a `join` too. */
export function isSparkJoin(receiver: Unknown, call: Invocation): boolean {
  const { args, keywords } = call;
  const [other, on, how] = JOIN_PARAMETERS.map((name, index) => args[index] ?? keywords.get(name));
  const { sparkUsage } = call.at.file;
  if (!other || args.length > 3 || [...keywords.keys()].some((name) => !JOIN_PARAMETERS.includes(name))) return false;
  const isUnset = other.kind === "constant" && other.value === null && on !== undefined;
  if (other.kind === "frame") return true;
  if (!isUnset && (other.kind !== "unknown" || other.family === "foreign")) return false;
  if (on ? hasSparkArgument(call) : isSparks(other) && other.kind === "unknown" && !other.member) return true;
  const type = likelyText(how);
  const isOddType = type !== undefined && !parseJoinType(type);
  if (sparkUsage === "other" || isOddType || (on?.kind === "constant" && on.value !== null)) return false;
  if (isSparks(receiver)) return true;
  if (!on && !how) return sparkUsage === "spark" && looksLikeFrame(receiver) && looksLikeFrame(other);
  if (/(^|\.)(\w*path|op|osp|sep)$/.test(receiver.label)) return false;
  if (sparkUsage === "spark") return true;
  // pandas joins on the other side's index, so it has no use for a list of names or a condition.
  const isKeyed = on?.kind === "list" || (on?.kind === "unknown" && on.column !== undefined);
  if (sparkUsage === "mixed")
    return on !== undefined && (isKeyed || !/(^|[._])(pd|pdf|pandas|pl)([._]|$)/i.test(receiver.label));
  // Neither pandas nor Polars has `distinct`, and SQLAlchemy has no `on`.
  const isDistinct = [receiver, other].some((side) => side.kind === "unknown" && side.pending?.method === "distinct");
  return on !== undefined && (how !== undefined || (isDistinct && keywords.has("on")));
}
