// Reads a tree as Spark draws it. A child stands three columns to the right of its parent, after `:-`, or after `+-` if
// it is the last. A subquery or a cache's plan stands six to the right. A literal can break a line anywhere.
import { SECTION } from "./pasted-lines";
import { checkOperatorCount, fewestInputs, isSubquery, type OperatorName, splitName } from "./printed-node";

export interface DrawnNode {
  readonly name: OperatorName;
  /** What follows the name. */
  text: string;
  /** Its number in the formatted mode. */
  readonly id: string | undefined;
  /** Its whole line, without the drawing. */
  readonly line: string;
  readonly children: DrawnNode[];
  /** Those that are drawn further in. */
  readonly inner: DrawnNode[];
  /** Under `AdaptiveSparkPlan`, the plan before AQE. `children` has the later one. */
  initial?: DrawnNode;
  /** It has a `== Final Plan ==`. */
  isFinal?: boolean;
}

export interface DrawnTree {
  readonly root: DrawnNode;
  /** Each before its inputs. */
  readonly nodes: readonly DrawnNode[];
  /** The index of the first line after it. */
  readonly end: number;
  readonly isWhole: boolean;
}

/** The drawing, and the star of a stage whose code is generated, or Gluten's `^`. */
const DRAWING = /^([\s:]*?)([+:]- |(?=[^\s:]))(?:[*^](?:\(\d+\))? ?)?/;
const VARIANT = /^== (Final|Current|Initial) Plan ==/;
const NUMBERED = / \((\d{1,9}|unknown)\)(?=, Statistics\(|$)/;
const OPERATOR = /^[!']?[A-Z][A-Za-z\d]+(?:$|[ ([])/;

interface Line {
  readonly node: DrawnNode;
  readonly column: number;
  readonly connector: "more" | "last" | undefined;
}

function lineOf(text: string): Line {
  const [drawing = "", indent = "", connector = ""] = DRAWING.exec(text) ?? [];
  const line = text.slice(drawing.length);
  const { name, text: rest } = splitName(line);
  // The formatted mode's lines have no column, and other lines may end in a number in brackets too.
  const id = /#\d/.test(line.replace(/\(exists#\d+\)|Scan ExistingRDD .*/, "")) ? undefined : NUMBERED.exec(line)?.[1];
  const node = { name, text: id ? ` ${rest}`.replace(NUMBERED, "").trim() : rest, id, line, children: [], inner: [] };
  return {
    node,
    column: indent.length + connector.length,
    connector: connector ? (connector === ":- " ? "more" : "last") : undefined,
  };
}

const isListed = ({ name }: DrawnNode): boolean => name.base !== "Unknown";

/** A node whose inputs may still follow. */
interface Entry {
  readonly node: DrawnNode;
  readonly depth: number;
  /** The connector of its latest input. */
  awaits?: "child" | "inner" | undefined;
}

/** A column in which a line would be an input of this entry. */
interface Slot {
  readonly entry: Entry;
  readonly isInner: boolean;
}

const lacksInput = ({ node, awaits }: Entry): boolean =>
  awaits !== undefined || node.children.length < fewestInputs(node.name);

class TreeBuilder {
  readonly nodes: DrawnNode[] = [];
  private readonly path: Entry[] = [];
  private readonly slots = new Map<number, Slot[]>();
  private readonly closed = new Set<DrawnNode[]>();
  /** The line after `== Final Plan ==` or its like has no connector. */
  private variant: { readonly entry: Entry; readonly isInitial: boolean } | undefined;
  private lastColumn = 0;
  hasGap = false;

  /** `isFlat` tells that the spaces have been squeezed out, so that only the connectors give the shape. */
  constructor(
    root: Line,
    private readonly isFlat: boolean,
  ) {
    this.push(root);
  }

  get isComplete(): boolean {
    return !this.variant && !this.path.some(lacksInput);
  }

  /** Tells whether the line is part of the tree. */
  add(line: Line): boolean {
    const variant = VARIANT.exec(line.node.line)?.[1];
    if (variant) return this.startVariant(variant);
    if (!OPERATOR.test(line.node.line)) return false;
    if (this.variant) {
      const { entry, isInitial } = this.variant;
      this.variant = undefined;
      if (isInitial) entry.node.initial = line.node;
      else entry.node.children.push(line.node);
      this.push(line);
      return true;
    }
    const slot = line.connector && (this.isFlat ? this.flatSlot(line) : this.slotOf(line));
    if (!slot) return false;
    const { entry, isInner } = slot;
    const inputs = isInner ? entry.node.inner : entry.node.children;
    this.leave(entry);
    inputs.push(line.node);
    entry.awaits = line.connector === "more" ? (isInner ? "inner" : "child") : undefined;
    if (!isInner) this.closed.add(entry.node.inner);
    if (line.connector === "last") this.closed.add(inputs);
    this.push(line);
    return true;
  }

  private get top(): Entry {
    return this.path.at(-1) as Entry;
  }

  private push({ node, column }: Line): void {
    checkOperatorCount(this.nodes.push(node));
    const entry = { node, depth: this.path.length };
    this.path.push(entry);
    this.lastColumn = column;
    for (const isInner of [true, false]) {
      const at = column + (isInner ? 6 : 3);
      if (!this.slots.get(at)?.push({ entry, isInner })) this.slots.set(at, [{ entry, isInner }]);
    }
  }

  private leave({ depth }: Entry): void {
    if (this.path.splice(depth + 1).some(lacksInput)) this.hasGap = true;
  }

  private startVariant(variant: string): boolean {
    const isInitial = variant === "Initial";
    // Older versions draw these headings too far to the left in a subquery, so their column says nothing.
    const entry = isInitial ? this.adaptive.pop() : this.top;
    if (entry?.node.name.base !== "AdaptiveSparkPlan" || this.path[entry.depth] !== entry) return false;
    this.leave(entry);
    if (!isInitial) {
      entry.node.isFinal = variant === "Final";
      this.adaptive.push(entry);
    }
    this.closed.add(entry.node.children).add(entry.node.inner);
    this.variant = { entry, isInitial };
    return true;
  }

  /** Those whose initial plan is still to come. */
  private readonly adaptive: Entry[] = [];

  private isFree({ entry, isInner }: Slot): boolean {
    const { node } = entry;
    const isLeaf = !isInner && (node.name.kind === "scan" || node.name.kind === "reuse");
    return this.path[entry.depth] === entry && !isLeaf && !this.closed.has(isInner ? node.inner : node.children);
  }

  private slotOf({ node, column }: Line): Slot | undefined {
    const slots = this.slots.get(column) ?? [];
    while (slots.length > 0 && !this.isFree(slots.at(-1) as Slot)) slots.pop();
    const { top } = this;
    const slot = slots.at(-1);
    // A line of a literal may look like an operator, but hardly like a listed one.
    if (!isListed(node)) return slot && (slot.entry === top || !lacksInput(top)) ? slot : undefined;
    if (slot && slot.entry !== top) return slot;
    // The first line often loses its indentation, or gains a prefix.
    const isNext = slot || (lacksInput(top) && (column > this.lastColumn || this.nodes.length === 1));
    return isNext
      ? {
          entry: top,
          isInner:
            top.depth > 0 && slot
              ? slot.isInner
              : isSubquery(node.name) || (slot?.isInner === true && !lacksInput(top)),
        }
      : undefined;
  }

  private flatSlot({ node }: Line): Slot | undefined {
    const { top } = this;
    const isInner = isSubquery(node.name) || node.name.base === "InMemoryRelation";
    const takesInput = lacksInput(top) || ["other", "write"].includes(top.node.name.kind);
    if (takesInput || (isInner && top.node.name.base !== "ReusedSubquery")) return { entry: top, isInner };
    const entry = this.path.findLast(lacksInput);
    return entry && { entry, isInner };
  }
}

/** No literal is expected to have more lines. */
const MAX_BROKEN_LINES = 200;

/** The formatted mode's details, or a heading. */
const endsTree = (text: string): boolean =>
  SECTION.test(text) || /^\s*(?:\(\d+\) [A-Z]|Generated code:|```)/.test(text);

const hasConnector = (text: string | undefined): boolean => /^[\s:]*?[+:]- /.test(text ?? "");

/** Whether a tree starts here, though no heading says so. */
export function startsTree(lines: readonly string[], at: number): boolean {
  const text = lines[at] ?? "";
  if (VARIANT.test(text.replace(/^[\s+-]+/, ""))) return true;
  return (hasConnector(text) || hasConnector(lines[at + 1])) && isListed(lineOf(text).node);
}

/** A tree of several levels has two spaces in a row, unless they were lost. */
function isFlatAt(lines: readonly string[], from: number): boolean {
  const drawn = lines.slice(from + 1, from + 5).filter((text) => hasConnector(text));
  return (
    drawn.length > 1 &&
    drawn.every((text) => !/^[ :]*?(?: {2}|\t)/.test(text)) &&
    !drawn.every((text) => /^:- /.test(text))
  );
}

export function readTree(lines: readonly string[], from: number): DrawnTree | undefined {
  const first = lineOf(lines[from] ?? "");
  const isVariant = VARIANT.test(first.node.line);
  if (!isVariant && !OPERATOR.test(first.node.line)) return undefined;
  const root = isVariant ? lineOf("AdaptiveSparkPlan") : first;
  const builder = new TreeBuilder(root, isFlatAt(lines, from));
  if (isVariant && !builder.add(first)) builder.add(lineOf("== Current Plan =="));

  let end = from + 1;
  let isWhole = true;
  for (let at = end; at < lines.length && at - end < MAX_BROKEN_LINES; at++) {
    const text = lines[at] as string;
    if (endsTree(text)) break;
    const last = builder.nodes.at(-1) as DrawnNode;
    const line = lineOf(text);
    const isAdded = builder.add(line);
    const endsScan =
      !isAdded &&
      last.name.kind === "scan" &&
      !last.text.includes("ReadSchema: ") &&
      text.includes("ReadSchema: ") &&
      !isListed(line.node);
    if (isAdded || endsScan) {
      // The lines that were passed over are the rest of the one before them.
      const broken = lines.slice(end, isAdded ? at : at + 1).filter((rest) => rest !== "");
      if (broken.length > 0 && !last.id) last.text = [last.text, ...broken.map((rest) => rest.trim())].join(" ");
      end = at + 1;
    } else if (isListed(line.node) && (line.connector || hasConnector(lines[at + 1]))) {
      // Another plan starts, or lines are missing. What follows has no sure place.
      isWhole = !line.connector || at > end;
      break;
    }
  }
  return { root: root.node, nodes: builder.nodes, end, isWhole: isWhole && builder.isComplete && !builder.hasGap };
}
