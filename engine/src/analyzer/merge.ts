import { type Origin, phrase } from "../base";
import { tableFormat } from "../catalog";
import type { JoinType } from "../logical";
import { operatorsOf } from "../logical";
import { action, count } from "./actions";
import type { Frame } from "./frame";
import { type JoinOn, type JoinOptions, join } from "./joins";
import type { Term } from "./unresolved";

export interface Merge {
  readonly target: Frame;
  readonly source: Frame;
  /** Absent where its keys cannot be told. */
  readonly condition: Term | undefined;
  /** `delete-all` is a lone `WHEN MATCHED THEN DELETE` with no condition. */
  readonly matched: "none" | "delete-all" | "other";
  readonly notMatched: boolean;
  readonly notMatchedBySource: boolean;
}

/** Makes each join that a `MERGE` runs into a root. The target's format decides which those are. */
export function merge(statement: Merge, origin: Origin): void {
  const { target, source, condition, matched, notMatched, notMatchedBySource } = statement;
  const format = operatorsOf(target.plan)
    .find((plan) => plan.kind === "scan")
    ?.format?.toLowerCase();
  const assumption = format ? undefined : phrase`The target of the MERGE is a Delta table`;
  const on: JoinOn = condition ? { kind: "condition", condition } : { kind: "unknown" };
  const joined = (left: Frame, right: Frame, type: JoinType, neverCopied?: JoinOptions["neverCopied"]): Frame =>
    join(left, right, { type, on, form: "merge", neverCopied, assumption }, origin);

  if (matched === "none" && !notMatchedBySource) {
    action(joined(source, target, "left_anti"), "write", origin);
  } else if (format === undefined || tableFormat(format).mergeFindsFiles) {
    // Delta first finds the files to rewrite, reading little more than the columns of the condition.
    count(joined(source, target, notMatchedBySource ? "right_outer" : "inner"), origin);
    action(joined(source, target, notMatched || notMatchedBySource ? "full_outer" : "right_outer"), "write", origin);
  } else {
    action(
      joined(target, source, notMatched ? "full_outer" : "left_outer", matched === "other" ? "left" : undefined),
      "write",
      origin,
    );
  }
}
