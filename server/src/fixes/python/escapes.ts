import { code, type PhrasePart, phrase } from "@joinlens/engine/base";
import type { Assign, Call, Node } from "../../python/syntax/nodes";
import { childrenOf, descendantsOf } from "../../python/syntax/walk";
import type { FixContext } from "../context";
import { refuse } from "../context";
import type { Draft } from "./draft";

/** After these, a column that was not named is gone, or the action has been planned with all that it reads. */
const ENDING =
  /^(select|selectExpr|group[bB]y|agg|rollup|cube|count|write|writeTo|show|display|collect|take|first|head|toPandas|explain|unpersist|isEmpty)$/;
/** These hand the columns to code that the plan does not show. */
const LEAKING =
  /^(columns|printSchema|schema|dtypes|rdd|transform|colRegex|create\w*View|registerTempTable|pandas_api)$/;
/** These give a DataFrame with the columns of their argument. */
const COMBINING = /^(join|crossJoin|union|unionAll|unionByName|broadcast)$/;

const calleeName = ({ callee }: Call): string =>
  callee.kind === "attribute" ? callee.name.id : callee.kind === "name" ? callee.id : "";

/** Follows a DataFrame through the chains and variables of one scope. */
class Flow {
  private readonly nodes: readonly Node[];
  /** The strings `"*"` and `"alias.*"`. */
  private readonly stars: ReadonlySet<Node>;
  private readonly parents = new Map<Node, Node>();

  constructor(
    private readonly draft: Draft,
    private readonly ends: (call: Call) => boolean,
  ) {
    const { ancestors, cells } = draft.around;
    const scope = ancestors.findLast(({ kind }) => kind === "function");
    this.nodes = descendantsOf(scope ? [scope] : cells.flatMap((cell) => cell.statements));
    this.stars = new Set(
      cells.flatMap((cell) =>
        descendantsOf(cell.statements).filter(({ kind, end }) => kind === "string" && cell.code.text[end - 2] === "*"),
      ),
    );
    for (const node of this.nodes) for (const child of childrenOf(node)) this.parents.set(child, node);
  }

  /** The variables that hold it, as far as `escape` has followed it. */
  readonly variables = new Set<string>();

  /** If the DataFrame escapes to code that cannot be followed, this gives the last name that it had. */
  escape(): PhrasePart | undefined {
    const values = new Map<Node, PhrasePart>([[this.draft.around.call, "the result"]]);
    for (const [value, name] of values) {
      const next = this.after(value);
      if (!next) return name;
      for (const node of next) if (!values.has(node)) values.set(node, node.kind === "name" ? code(node.id) : name);
    }
    return undefined;
  }

  /** The expressions that hold its columns next, or `undefined` where it escapes. */
  private after(value: Node): readonly Node[] | undefined {
    const parent = this.parents.get(value) as Node;
    switch (parent.kind) {
      case "expression":
        return [];
      case "subscript":
        return parent.index.kind === "string" ? [] : [parent];
      case "parenthesized":
      case "keyword":
        return [parent];
      case "attribute":
        return this.afterMember(parent, parent.name.id);
      case "call":
        if (calleeName(parent) === "display") return [];
        return COMBINING.test(calleeName(parent)) ? [parent] : undefined;
      case "assign":
        return this.reads(parent);
      default:
        return undefined;
    }
  }

  private afterMember(member: Node, name: string): readonly Node[] | undefined {
    const call = this.parents.get(member);
    if (LEAKING.test(name)) return undefined;
    if (call?.kind !== "call" || call.callee !== member || this.ends(call)) return [];
    const hasStar = name.startsWith("select") && descendantsOf(call.args).some((node) => this.stars.has(node));
    return ENDING.test(name) && !hasStar ? [] : [call];
  }

  /** Where the assigned variable is read, until its own block assigns it again. */
  private reads(assignment: Assign): Node[] | undefined {
    const [target, ...more] = assignment.targets;
    if (target?.kind !== "name" || more.length > 0 || this.parents.get(assignment)?.kind === "class") return undefined;
    const isShared = (node: Node): boolean =>
      (node.kind === "global" || node.kind === "nonlocal") && node.names.some(({ id }) => id === target.id);
    if (this.nodes.some(isShared)) return undefined;
    const isName = (node: Node): boolean => node.kind === "name" && node.id === target.id;
    const later = this.nodes.slice(this.nodes.indexOf(assignment) + descendantsOf([assignment]).length);
    const again = later.find(
      (node) =>
        node.kind === "assign" && node.targets.some(isName) && this.parents.get(node) === this.parents.get(assignment),
    );
    if (!again) this.variables.add(target.id);
    const reach = again ? later.slice(0, later.indexOf(again) + descendantsOf([again]).length) : later;
    return reach.filter(isName).filter((node) => {
      const parent = this.parents.get(node);
      return (
        !(parent?.kind === "assign" && parent.value !== node) && !(parent && "name" in parent && parent.name === node)
      );
    });
  }
}

/** A fix that takes a column away must see every use of the draft's DataFrame, up to a call that `ends` the column. */
export function requireAllUsesSeen(
  draft: Draft,
  { readerOf }: FixContext,
  ends: (call: Call) => boolean = () => false,
): void {
  const flow = new Flow(draft, ends);
  const name = flow.escape();
  if (name !== undefined) {
    refuse(phrase`Other code may need the columns that would go: ${name} is returned, stored or passed on.`);
  }
  if (draft.around.ancestors.some(({ kind }) => kind === "function")) return;
  for (const variable of flow.variables) {
    const reader = readerOf?.(variable);
    if (reader) refuse(phrase`Other code may need the columns of ${code(variable)} that would go: ${reader}.`);
  }
}
