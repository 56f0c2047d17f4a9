import type { Origin } from "../base";
import type { Environment } from "../catalog";
import type { AttributeMaker, Plan, Program, Root } from "../logical";
import { subqueriesOf } from "../logical";
import type { WrittenSetting } from "../spark";
import { type Dialect, dialectFor } from "../spark";
import type { Frame, FrameColumn, FrameInput } from "./frame";
import { ListedTables } from "./listed-tables";
import type { OpenColumns } from "./open-columns";
import type { OuterScope } from "./resolve";
import type { Term } from "./unresolved";

export type Caches = ReadonlyMap<Plan, { readonly computed: boolean; readonly origin: Origin }>;

/** What the script has changed by some point. It is replaced and never edited, so a root can keep its own. */
export interface SessionState {
  readonly settings: readonly WrittenSetting[];
  readonly caches: Caches;
}

export interface PendingRoot extends Omit<Root, "settings"> {
  readonly state: SessionState;
}

export const FACTS = ["otherActions", "settings", "hints", "sharedVariables", "failures", "qualifiedReads"] as const;

/** What a program holds besides its plans, while it is gathered. */
export type Facts = { readonly [Kind in (typeof FACTS)[number]]: Program[Kind][number][] };

const concernsJoins = (plan: Plan): boolean =>
  plan.kind === "join" || plan.kind === "set-operation" || plan.kind === "hint" || subqueriesOf(plan).length > 0;

/** One run of a script's Spark session. Python and SQL share it, and so share views and settings. */
export class Session {
  state: SessionState = { settings: [], caches: new Map() };
  /** The database that `USE` chose. */
  namespace: string | undefined;
  /** By lower-case name. */
  readonly views = new Map<string, Frame>();
  /** Those of them that `CREATE VIEW` defined. */
  readonly sqlViews = new Set<Frame>();
  readonly roots: PendingRoot[] = [];
  readonly unconsumed = new Map<Frame, SessionState>();
  readonly facts: Facts = {
    otherActions: [],
    settings: [],
    hints: [],
    sharedVariables: [],
    failures: [],
    qualifiedReads: [],
  };
  /** By their keys in the catalog. */
  readonly tablesRead = new Set<string>();
  readonly listedTables = new ListedTables();
  readonly openProjections: OpenColumns[] = [];
  /** The queries around the subquery that is being built, innermost first. */
  outerScopes: readonly OuterScope[] = [];
  /** Set while a SQL statement is built. Its names cannot reach back into a DataFrame, past the view's alias. */
  inQuery = false;
  /** Frames with a join or a hint somewhere beneath them. Only those are worth planning. */
  readonly worthPlanning = new Set<Frame>();

  constructor(
    readonly environment: Environment,
    readonly partialTables: ReadonlySet<string>,
    readonly attributes: AttributeMaker,
  ) {}

  get dialect(): Dialect {
    return dialectFor(this.environment.profile, this.setting("spark.sql.ansi.enabled")?.toLowerCase() === "true");
  }

  frame(plan: Plan, columns: readonly FrameColumn[], inputs: readonly FrameInput[]): Frame {
    const frame: Frame = { session: this, plan, columns, inputs };
    for (const input of inputs) this.unconsumed.delete(input.frame);
    if (inputs.some((input) => this.worthPlanning.has(input.frame)) || concernsJoins(plan)) {
      this.worthPlanning.add(frame);
      this.unconsumed.set(frame, this.state);
    }
    return frame;
  }

  noteRead(frame: Frame, owner: Frame | undefined, parts: readonly string[]): void {
    const key = parts[0]?.toLowerCase();
    const isShown = (): boolean => key === "*" || frame.columns.some((column) => column.open || column.key === key);
    if (this.inQuery || owner === frame || (!owner && parts.length < 2 && isShown())) return;
    const from = [frame.plan, ...frame.inputs.map((input) => input.frame.plan)];
    this.facts.qualifiedReads.push({ from, owner: owner?.plan, parts });
  }

  noteStar(frame: Frame, star: Term & { kind: "star" }): void {
    this.noteRead(frame, star.frame, [...(star.qualifier ?? []), "*"]);
  }

  /** What `spark.conf.get` would give here, if that can be told. */
  setting(key: string): string | undefined {
    const written = this.state.settings.findLast((setting) => setting.key === key);
    return written ? written.value : this.environment.initialSetting(key);
  }

  set(setting: WrittenSetting): void {
    this.facts.settings.push(setting);
    const others = this.state.settings.filter(({ key, phase }) => key !== setting.key || phase !== setting.phase);
    this.state = { ...this.state, settings: [...others, setting] };
  }

  /** For a setting that is made under a condition which cannot be told. */
  doubt(setting: WrittenSetting): void {
    this.state = { ...this.state, settings: [...this.state.settings, { ...setting, value: undefined }] };
  }

  unset(key: string): void {
    this.state = { ...this.state, settings: this.state.settings.filter((setting) => setting.key !== key) };
  }
}
