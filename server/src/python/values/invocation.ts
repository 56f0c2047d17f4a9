import type { Session } from "@joinlens/engine/analyzer";
import type { Origin } from "@joinlens/engine/base";
import type { Span } from "../../documents/mapped-text";
import type { Site } from "../../sites/sites";
import { sparkNamesAt } from "../pyspark/names-in-scope";
import type { PythonSite } from "../site";
import type { Call, Node, Range } from "../syntax/nodes";
import { type Items, spread } from "./collections";
import type { Evaluation } from "./evaluation";
import { type Context, LazySite, type Place, spanAt } from "./place";
import { type Closure, type Unknown, unknown, type Value } from "./value";

export interface Signature {
  readonly api: string;
  readonly parameters: readonly string[];
}

export const NO_KEYWORDS: ReadonlyMap<string, Value> = new Map();

const UNNAMED: Signature = { api: "", parameters: [] };

/** What a diagnostic underlines of a call. */
function headOf(node: Node): Range {
  const head = node.kind === "call" ? node.callee : node;
  return head.kind === "attribute" ? head.name : head;
}

class CallSite extends LazySite {
  constructor(
    at: Context,
    private readonly call: Call,
    private readonly facts: Pick<PythonSite, "api" | "parameters" | "direct" | "on" | "keysGuessed">,
    private readonly sitesBefore: number,
  ) {
    super(at, headOf(call));
  }

  override get syntax(): PythonSite {
    const { at, call } = this;
    const names = sparkNamesAt(at.scope, this.sitesBefore);
    return { language: "python", cells: at.file.cells, cell: at.cell, top: at.top, call, ...this.facts, names };
  }
}

/** A call, with its arguments evaluated. */
export class Invocation implements Place {
  /** Set by the library that answers the call. */
  signature = UNNAMED;
  sideNames: Site["sideNames"];
  on: PythonSite["on"];
  keysGuessed = false;
  private madeOrigin: Origin | undefined;

  constructor(
    readonly at: Context,
    readonly node: Node,
    readonly args: readonly Value[],
    readonly keywords = NO_KEYWORDS,
    /** The stars before an argument that passes more than can be told. */
    readonly open: "" | "*" | "**" = "",
    /** The arguments are those that `node` spells out. */
    readonly direct = false,
  ) {}

  get evaluation(): Evaluation {
    return this.at.evaluation;
  }

  get session(): Session {
    return this.at.evaluation.session;
  }

  get origin(): Origin {
    if (this.madeOrigin === undefined) {
      const { at, node, evaluation, direct, on, keysGuessed } = this;
      const { api, parameters } = this.signature;
      const site =
        node.kind === "call"
          ? new CallSite(at, node, { api, parameters, direct, on, keysGuessed }, evaluation.sites)
          : new LazySite(at, headOf(node));
      site.sideNames = this.sideNames;
      this.madeOrigin = evaluation.addSite(site);
    }
    return this.madeOrigin;
  }

  readonly span = (): Span => spanAt(this.at, headOf(this.node));

  /** The positional arguments from `first` on, with lists among them spread. */
  rest(first = 0): Items {
    return spread(first === 0 ? this.args : this.args.slice(first), this.open === "*");
  }

  /** The same place with other arguments. */
  passing(args: readonly Value[], keywords = NO_KEYWORDS, open: Invocation["open"] = ""): Invocation {
    return new Invocation(this.at, this.node, args, keywords, open);
  }

  /** The call as Spark is taken to get it, where its arguments name columns or hold SQL. */
  passedToSpark(): Invocation {
    const { at, node, evaluation, open, direct } = this;
    const args = this.args.map((arg) => evaluation.passed(arg));
    const keywords = [...this.keywords].map(([name, value]) => [name, evaluation.passed(value)] as const);
    return evaluation.overridesDefaults ? new Invocation(at, node, args, new Map(keywords), open, direct) : this;
  }

  invoke(callee: Value, ...args: Value[]): Value {
    return this.evaluation.evaluator.call(callee, this.passing(args));
  }

  /** Code that cannot be followed, such as a scheduler, may call the function with any arguments. */
  private handOut(closure: Closure): void {
    const { evaluation } = this;
    evaluation.assumes = true;
    if (!evaluation.overridesDefaults || evaluation.handedOut.has(closure.node)) return;
    evaluation.handedOut.add(closure.node);
    evaluation.scheduled.push(() => evaluation.evaluator.call(closure, this.passing([], NO_KEYWORDS, "*")));
  }

  /** The result of a call that cannot be followed. */
  unfollowed(label: string, family?: Unknown["family"], receiver?: Value): Unknown {
    const given = [...(receiver ? [receiver] : []), ...this.args, ...this.keywords.values()];
    const { items } = spread(given);
    this.evaluation.noteSent(items);
    for (const item of items) if (item.kind === "function" && item.node.kind === "function") this.handOut(item);
    return unknown(label, { family, given, place: { at: this.at, node: headOf(this.node) } });
  }
}

/** A call that the code makes without writing one, as in `df[condition]` or by reading a property. */
export const callAt = ({ at, node }: Place, ...args: Value[]): Invocation =>
  new Invocation(at, { kind: "other", start: node.start, end: node.end, parts: [] }, args);
