import type { GrowthMilestone, InspectedFix, Inspection, Link, Scenario, Sentence } from "@joinlens/server/protocol";

export type ToPage =
  /** There is no join to show. `gone` says that there was one. */
  | { readonly type: "none"; readonly gone: boolean }
  /** `fresh` says that the scenario was dropped, so the controls go back to what the code says. */
  | { readonly type: "join"; readonly inspection: Inspection; readonly fresh: boolean }
  | { readonly type: "growth"; readonly milestones: readonly GrowthMilestone[] }
  /** Answers each `apply`, after the join has been sent anew. */
  | { readonly type: "applied"; readonly refused: Sentence | undefined };

export type FromPage =
  | { readonly type: "ready" }
  | { readonly type: "scenario"; readonly scenario: Scenario }
  | ({ readonly type: "apply" } & Pick<InspectedFix, "key" | "fix">)
  | { readonly type: "undo" }
  /** `follow` makes the join there the inspected one. */
  | { readonly type: "reveal"; readonly location: Link["location"]; readonly follow: boolean }
  | { readonly type: "rule"; readonly rule: string };
