// Finds the plans in a text, each with its tree, its subqueries, the formatted mode's details and its logical plans.
import { type DrawnNode, type DrawnTree, hasConnector, isListed, readTree, startsTree } from "./drawn-tree";
import { DETAILS_HEADING, type Details, detailsOf } from "./formatted-details";
import { SECTION } from "./pasted-lines";
import { checkOperatorCount } from "./printed-node";

export interface PastedPlan {
  /** One, but in the codegen mode, which prints each stage with all that lies beneath it. */
  readonly trees: DrawnTree[];
  /** The formatted mode prints these apart: subqueries, and exchanges that are only reused. */
  readonly apart: { readonly host: string | undefined; readonly tree: DrawnTree }[];
  readonly details: Map<string, Details>;
  /** The lines of the logical plans before it. */
  readonly logical: readonly string[];
  readonly isCodegen: boolean;
}

const APART = /^\s*(?:Subquery:\d+ Hosting operator id = (\d+)|Subplan:\d+)/;

const isPhysical = ({ name }: DrawnNode): boolean =>
  ["join", "exchange", "broadcast", "aggregate"].includes(name.kind) || name.base.includes("Scan");

class SectionReader {
  readonly plans: PastedPlan[] = [];
  private at = 0;
  private operators = 0;
  private logical: string[] = [];
  /** The numbers in the latest plan's trees, if it is formatted. */
  private ids = new Set<string | undefined>();

  constructor(private readonly lines: readonly string[]) {
    while (this.at < lines.length) this.step();
  }

  private step(): void {
    const line = this.lines[this.at] as string;
    const plan = this.ids.size > 0 ? this.plans.at(-1) : undefined;
    const section = SECTION.exec(line)?.[1];
    const apart = plan && APART.exec(line);
    if (section) this.readSection(section);
    else if (plan && this.startsDetails(line)) this.readDetails(plan);
    else if (plan && apart) {
      this.at++;
      const tree = /ReusedSubquery [^()]*$/.test(line.slice(-200)) ? undefined : this.nextTree();
      if (tree) plan.apart.push({ host: apart[1], tree: this.numbered(tree) });
    } else if (startsTree(this.lines, this.at)) {
      const tree = this.nextTree();
      if (tree?.nodes.some(isPhysical)) this.startPlan(tree, false);
    } else this.at++;
  }

  private readSection(section: string): void {
    this.at++;
    this.ids = new Set();
    if (section === "Physical Plan" || section.startsWith("Subtree")) {
      const tree = this.nextTree();
      const latest = this.plans.at(-1);
      const isCodegen = section !== "Physical Plan";
      if (!tree?.nodes.some(isListed)) return;
      if (isCodegen && latest?.isCodegen && !section.startsWith("Subtree 1 ")) latest.trees.push(tree);
      else this.startPlan(tree, isCodegen);
      return;
    }
    // A cache's physical plan is drawn in the logical ones too, and Photon's explanation quotes operators.
    const skipped = this.takeUntil((line) => SECTION.test(line));
    if (section.endsWith("Logical Plan")) this.logical = section.startsWith("Optimized") ? skipped : [];
  }

  private startPlan(tree: DrawnTree, isCodegen: boolean): void {
    this.plans.push({ trees: [tree], apart: [], details: new Map(), logical: this.logical, isCodegen });
    this.logical = [];
    this.ids = new Set();
    this.numbered(tree);
  }

  private numbered(tree: DrawnTree): DrawnTree {
    for (const { id } of tree.nodes) if (id) this.ids.add(id);
    return tree;
  }

  private nextTree(): DrawnTree | undefined {
    this.takeUntil((line) => line !== "");
    const line = this.lines[this.at] ?? "";
    if (SECTION.test(line) || APART.test(line)) return undefined;
    const tree = readTree(this.lines, this.at);
    this.at = tree?.end ?? this.at + 1;
    this.operators += tree?.nodes.length ?? 0;
    checkOperatorCount(this.operators);
    return tree;
  }

  private startsDetails(line: string): boolean {
    return this.ids.has(DETAILS_HEADING.exec(line)?.[1]);
  }

  private readDetails({ details }: PastedPlan): void {
    const [, id = "", heading = ""] = DETAILS_HEADING.exec(this.lines[this.at++] as string) ?? [];
    // A cache's arguments hold a tree too, which starts in the middle of their line.
    const startsPlan = (line: string, at: number) =>
      !hasConnector(line) && !hasConnector(this.lines[at - 1]) && startsTree(this.lines, at);
    const block = this.takeUntil(
      (line, at) => this.startsDetails(line) || SECTION.test(line) || APART.test(line) || startsPlan(line, at),
    );
    if (!details.has(id)) details.set(id, detailsOf(heading, block));
  }

  private takeUntil(isEnd: (line: string, at: number) => boolean): string[] {
    const from = this.at;
    while (this.at < this.lines.length && !isEnd(this.lines[this.at] as string, this.at)) this.at++;
    return this.lines.slice(from, this.at);
  }
}

export const plansIn = (lines: readonly string[]): PastedPlan[] => new SectionReader(lines).plans;
