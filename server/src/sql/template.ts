import type { Variable } from "@joinlens/engine/base";
import { lastIndex } from "../documents/mapping";
import {
  type DbtRelation,
  holdsQuery,
  type Output,
  parseTemplate,
  RELATION_MARK,
  Renderer,
  type Rendering,
  SqlGlobals,
} from "../jinja";
import type { FrontEndContext } from "../sites/front-end";
import type { SqlOptions } from "./options";
import { PastLimit } from "./syntax/cursor";
import { tokenize } from "./syntax/lexer";
import type { Range, Script } from "./syntax/nodes";
import { parseScript } from "./syntax/parse";

/** What Jinja made of a SQL text. Its ranges, like those of its syntax tree, are those of the text as it is written. */
export interface RenderedSql extends Pick<Rendering, "loops" | "unread" | "assumed"> {
  readonly relations: ReadonlyMap<string, DbtRelation>;
  /** The values that were left as placeholders. They may still name tables. */
  readonly withheld: ReadonlyMap<string, Variable>;
  /** The tags whose text may be another on another run, and so must not be written into the code. */
  readonly values: readonly Range[];
  /** Those of them that give more than one name or constant. Each part of such a text has the whole tag for its range. */
  readonly expansions: readonly Range[];
}

const SINGLE_TERM = /^(?:'[^']*'|-?(?:[\w.`]|\$\{[^}]*\})*)$/;
const PLAIN_REFERENCE = /^\{\{-?\s*(?:ref|source)\s*\((?:\s*(?:\w+\s*=\s*)?(?:"[^"]*"|'[^']*'|\d+)\s*,?)+\)\s*-?\}\}$/;

/** Gives the range of the template that a range of the rendered text comes from. A tag counts whole. */
function locator(outputs: readonly Output[]): (range: Range) => Range {
  let length = 0;
  const placed = outputs
    .filter(({ text }) => text !== "")
    .map((output) => {
      length += output.text.length;
      return { output, offset: length - output.text.length };
    });
  const locate = (at: number, edge: "start" | "end"): number => {
    const found = placed[lastIndex(placed, ({ offset }) => (edge === "start" ? offset <= at : offset < at))];
    if (!found) return 0;
    return found.output.kind === "text" ? found.output.start + at - found.offset : found.output[edge];
  };
  return (range) => {
    const [start, end] = [locate(range.start, "start"), locate(range.end, "end")];
    // A range may start in one turn of a loop, and end earlier in the text in the next.
    return { start: Math.min(start, end), end: range.start === range.end ? end : Math.max(start, end) };
  };
}

/** A copy of a syntax tree with each range moved. Nodes that were shared still are. */
function relocated<Tree>(tree: Tree, locate: (range: Range) => Range): Tree {
  const copies = new Map<object, unknown>();
  const copy = (node: unknown): unknown => {
    if (typeof node !== "object" || node === null) return node;
    if (Array.isArray(node)) return node.map(copy);
    if (node instanceof Map) return new Map([...node].map(([key, value]) => [key, copy(value)]));
    if (!copies.has(node)) {
      // A window's frame has bounds, which are no offsets.
      const fields = Object.fromEntries(
        Object.entries(node).map(([key, value]) => [key, key === "frame" ? value : copy(value)]),
      );
      copies.set(node, "start" in node && "end" in node ? { ...fields, ...locate(node as Range) } : fields);
    }
    return copies.get(node);
  };
  return copy(tree) as Tree;
}

function parseOutputs(outputs: readonly Output[]): Script {
  const locate = locator(outputs);
  try {
    const script = parseScript(outputs.map(({ text }) => text).join(""));
    return { ...script, statements: relocated(script.statements, locate) };
  } catch (error) {
    throw error instanceof PastLimit ? new PastLimit(error.message, locate(error.range)) : error;
  }
}

/** Renders a template of SQL with the job's variables and its dbt project, and parses the result. */
export function parseTemplated(
  text: string,
  { inputs, project: { dbt } }: FrontEndContext,
  { takesValues = () => true }: SqlOptions,
): { script: Script; rendered: RenderedSql } {
  const renderer = new Renderer(dbt === undefined, takesValues);
  const globals = new SqlGlobals(renderer, { variable: (use) => inputs.variable(use), takesValues }, dbt);
  const { outputs, loops, unread, assumed } = renderer.render(parseTemplate(text), globals);
  const { relations, withheld } = globals;
  const isFixed = (output: Output): boolean =>
    relations.get(output.text.slice(3, -2))?.isFixed === true &&
    PLAIN_REFERENCE.test(text.slice(output.start, output.end));
  const values = outputs.filter((output) => output.kind === "value" && output.text !== "" && !isFixed(output));
  const expansions = values.filter((output) => !SINGLE_TERM.test(output.text.replace(RELATION_MARK, "t").trim()));
  const { tokens, comments } = tokenize(text);
  const directives = [
    ...tokens.filter(({ kind }) => kind === "directive"),
    ...expansions.filter((output) => holdsQuery(output.text)),
  ];
  return {
    script: { ...parseOutputs(outputs), comments, directives },
    rendered: { relations, withheld, values, expansions, loops, unread, assumed },
  };
}
