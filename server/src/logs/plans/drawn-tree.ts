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
const OPERATOR = /^[!']?[A-Z][A-Za-z\d]+(?:$|[ ([:])/;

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

export const isListed = ({ name }: DrawnNode): boolean => name.base !== "Unknown";

/** A node whose inputs may still follow. */
interface Entry {
  readonly node: DrawnNode;
  readonly depth: number;
  readonly column: number;
  /** Its latest input was not the last. */
  awaitsMore: boolean;
}

/** A column in which a line would be an input of this entry. */
interface Slot {
  readonly entry: Entry;
  readonly isInner: boolean;
}

const lacksInput = ({ node, awaitsMore }: Entry): boolean =>
  awaitsMore || node.children.length < fewestInputs(node.name);

/** A line that ends inside a bracket goes on in the next. */
export const hasOpenBracket = (text: string): boolean => text.split(/[([]/).length > text.split(/[)\]]/).length;

class TreeBuilder {
  readonly nodes: DrawnNode[] = [];
  /** An operator was left behind without all its inputs. */
  hasGap = false;
  private readonly path: Entry[] = [];
  private readonly slots = new Map<number, Slot[]>();
  /** The lists that have had their last input. */
  private readonly closed = new Set<DrawnNode[]>();
  /** The adaptive plans whose initial plan may still follow. */
  private readonly adaptive: Entry[] = [];
  /** The line after `== Final Plan ==` or its like has no connector. */
  private variant: { readonly entry: Entry; readonly isEarlier: boolean } | undefined;
  private isTopUnfinished: boolean | undefined;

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
      const { entry, isEarlier } = this.variant;
      this.variant = undefined;
      if (isEarlier) entry.node.initial = line.node;
      else entry.node.children.push(line.node);
      this.push(line);
      return true;
    }
    if (!line.connector || (!isListed(line.node) && this.mayContinueTop())) return false;
    const slot = this.isFlat ? this.slotByConnectors(line) : this.slotOf(line);
    if (!slot) return false;
    const { entry, isInner } = slot;
    const inputs = isInner ? entry.node.inner : entry.node.children;
    this.leave(entry);
    inputs.push(line.node);
    entry.awaitsMore = line.connector === "more";
    if (!isInner) this.closed.add(entry.node.inner);
    if (line.connector === "last") this.closed.add(inputs);
    this.push(line);
    return true;
  }

  /** Only a literal's line starts at the margin, deep in a tree and within an open bracket. */
  isWithinLiteral(text: string): boolean {
    return !this.isFlat && this.top.column > 6 && /^\+- /.test(text) && this.mayContinueTop();
  }

  private get top(): Entry {
    return this.path.at(-1) as Entry;
  }

  /** A line of a literal may look like an operator, but hardly like a listed one. */
  private mayContinueTop(): boolean {
    const { text } = this.top.node;
    // Spark itself leaves brackets open where it cuts a field short.
    this.isTopUnfinished ??= hasOpenBracket(text) && !text.includes("...");
    return this.isTopUnfinished;
  }

  private push({ node, column }: Line): void {
    checkOperatorCount(this.nodes.push(node));
    const entry = { node, depth: this.path.length, column, awaitsMore: false };
    this.path.push(entry);
    this.isTopUnfinished = undefined;
    for (const isInner of [true, false]) {
      const at = column + (isInner ? 6 : 3);
      if (!this.slots.get(at)?.push({ entry, isInner })) this.slots.set(at, [{ entry, isInner }]);
    }
  }

  private leave({ depth }: Entry): void {
    if (this.path.splice(depth + 1).some(lacksInput)) this.hasGap = true;
  }

  /** Older versions draw these headings too far to the left in a subquery, so their column says nothing. */
  private startVariant(variant: string): boolean {
    const { top } = this;
    // Databricks heads a plan that has not run as the initial one, and prints no other.
    const isEarlier = top.node.name.base !== "AdaptiveSparkPlan" || top.node.children.length > 0;
    const entry = !isEarlier ? top : variant === "Initial" ? this.adaptive.pop() : undefined;
    if (!entry || this.path[entry.depth] !== entry) return false;
    this.leave(entry);
    if (!isEarlier) entry.node.isFinal = variant === "Final";
    if (variant !== "Initial") this.adaptive.push(entry);
    this.closed.add(entry.node.children).add(entry.node.inner);
    this.variant = { entry, isEarlier };
    return true;
  }

  private isFree({ entry, isInner }: Slot): boolean {
    const { node } = entry;
    const isLeaf = !isInner && (node.name.kind === "scan" || node.name.kind === "reuse");
    return this.path[entry.depth] === entry && !isLeaf && !this.closed.has(isInner ? node.inner : node.children);
  }

  private slotOf(line: Line): Slot | undefined {
    const { node, column } = line;
    const slots = this.slots.get(column) ?? [];
    while (slots.length > 0 && !this.isFree(slots.at(-1) as Slot)) slots.pop();
    const { top } = this;
    const slot = slots.at(-1);
    if (!isListed(node)) return slot?.entry === top || !lacksInput(top) ? slot : undefined;
    // The first line often loses its indentation, and people leave out lines. So the next line may stand anywhere.
    const isNext = lacksInput(top) && (column > top.column || top.depth === 0);
    if (slot && !isNext) return slot;
    // An editor may have indented it all again, by two or four columns a level.
    const guess = this.slotByConnectors(line);
    const indent = column - (guess?.entry.column ?? 0);
    return isNext || (indent > 0 && indent <= (guess?.isInner ? 8 : 4)) ? guess : undefined;
  }

  private slotByConnectors({ node }: Line): Slot | undefined {
    const { top } = this;
    const { kind, base } = top.node.name;
    if (base === "InMemoryRelation" || node.name.base === "InMemoryRelation") return { entry: top, isInner: true };
    const isHost = kind === "scan" && isSubquery(node.name) && /subquery#|dynamicpruning/.test(top.node.text);
    const takesInput = lacksInput(top) || isHost || kind === "other" || kind === "write";
    const entry = takesInput ? top : this.path.findLast(lacksInput);
    return entry && { entry, isInner: isSubquery(node.name) && !isSubquery(entry.node.name) };
  }
}

/** No literal is expected to have more lines. */
const MAX_BROKEN_LINES = 200;

/** The formatted mode's details, or a heading. */
const endsTree = (text: string): boolean =>
  SECTION.test(text) || /^\s*(?:\(\d+\) [A-Z]|Generated code:|```)/.test(text);

export const hasConnector = (text: string | undefined): boolean => /^[\s:]*?[+:]- /.test(text ?? "");

/** Whether a tree starts here, though no heading says so. */
export function startsTree(lines: readonly string[], at: number): boolean {
  const text = lines[at] ?? "";
  if (VARIANT.test(text.replace(/^[\s+-]+/, ""))) return true;
  return (hasConnector(text) || hasConnector(lines[at + 1])) && isListed(lineOf(text).node);
}

/** A tree of several levels has two spaces in a row, unless they were lost. */
function isFlatAt(lines: readonly string[], from: number): boolean {
  const drawn = lines.slice(from + 1, from + 5).filter((text) => hasConnector(text));
  return drawn.length > 1 && !drawn.some((text) => /^[ :]*?(?: {2}|\t)/.test(text));
}

/** A scan is often a tree's last operator, so no later one shows that its line goes on. */
const endsScan = (last: DrawnNode, next: DrawnNode): boolean =>
  last.name.kind === "scan" &&
  !isListed(next) &&
  next.line.includes("ReadSchema: ") &&
  !last.text.includes("ReadSchema: ");

export function readTree(lines: readonly string[], from: number): DrawnTree | undefined {
  const first = lineOf(lines[from] ?? "");
  const isVariant = VARIANT.test(first.node.line);
  if (!isVariant && !OPERATOR.test(first.node.line)) return undefined;
  const root = isVariant ? lineOf("AdaptiveSparkPlan") : first;
  const builder = new TreeBuilder(root, isFlatAt(lines, from));
  if (isVariant) builder.add(first);

  let end = from + 1;
  let isWhole = true;
  for (let at = end; at < lines.length && at - end < MAX_BROKEN_LINES; at++) {
    const text = lines[at] as string;
    if (endsTree(text)) break;
    if (builder.isWithinLiteral(text)) continue;
    const last = builder.nodes.at(-1) as DrawnNode;
    const line = lineOf(text);
    const isAdded = builder.add(line);
    if (isAdded || endsScan(last, line.node)) {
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
