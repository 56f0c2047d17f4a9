import type { Origin } from "@joinlens/engine/base";
import type { Span } from "../../documents/mapped-text";
import type { Node, Range } from "../syntax/nodes";
import { type Items, spread } from "./collections";
import type { Evaluation } from "./evaluation";
import type { Signature } from "./native";
import { type Context, LazySite, type Place, spanAt } from "./place";
import { type Closure, type Family, type Unknown, unknown, type Value } from "./value";

export const NO_KEYWORDS: ReadonlyMap<string, Value> = new Map();

const UNNAMED: Signature = { api: "", parameters: [] };

/** What a diagnostic underlines of a call. */
export function headOf(node: Node): Range {
  const head = node.kind === "call" ? node.callee : node;
  return head.kind === "attribute" ? head.name : head;
}

/** A call, with its arguments evaluated. */
export class Invocation implements Place {
  /** Set by the library that answers the call. */
  signature = UNNAMED;
  /** Set by a library that knows more of the call than where it stands, before it asks for `origin`. */
  site: LazySite | undefined;
  /** What `*` spreads into it, where its items cannot be told. */
  spreads: readonly Value[] | undefined;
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

  get origin(): Origin {
    this.madeOrigin ??= this.evaluation.addSite(
      this.site ?? this.evaluation.libraries.siteOf(this) ?? new LazySite(this.at, headOf(this.node)),
    );
    return this.madeOrigin;
  }

  /** Gives the span when it is asked for, without keeping the arguments alive. */
  get span(): () => Span {
    const { at, node } = this;
    return () => spanAt(at, headOf(node));
  }

  /** The positional arguments from `first` on, with lists among them spread. */
  rest(first = 0): Items {
    return spread(first === 0 ? this.args : this.args.slice(first), this.open === "*");
  }

  /** The same place with other arguments. */
  passing(args: readonly Value[], keywords = NO_KEYWORDS, open: Invocation["open"] = ""): Invocation {
    return new Invocation(this.at, this.node, args, keywords, open);
  }

  invoke(callee: Value, ...args: Value[]): Value {
    return this.evaluation.call(callee, this.passing(args));
  }

  /** Code that cannot be followed, such as a scheduler, may call the function with any arguments. */
  private handOut(closure: Closure): void {
    const { evaluation } = this;
    evaluation.assumes = true;
    if (!evaluation.overridesDefaults || evaluation.handedOut.has(closure.node)) return;
    evaluation.handedOut.add(closure.node);
    evaluation.scheduled.push(() => evaluation.call(closure, this.passing([], NO_KEYWORDS, "*")));
  }

  /** The result of a call that cannot be followed. */
  unfollowed(label: string, family?: Family, receiver?: Value): Unknown {
    const given = [...(receiver ? [receiver] : []), ...this.args, ...this.keywords.values()];
    const { items } = spread(given);
    this.evaluation.libraries.onEscape(items, this.evaluation);
    for (const item of items) if (item.kind === "function" && item.node.kind === "function") this.handOut(item);
    return unknown(label, { family, given, place: { at: this.at, node: headOf(this.node) } });
  }
}

/** A call that the code makes without writing one, as in `object[key]` or by reading a property. */
export const callAt = ({ at, node }: Place, ...args: Value[]): Invocation =>
  new Invocation(at, { kind: "other", start: node.start, end: node.end, parts: [] }, args);
