import { code, type Phrase, phrase } from "@joinlens/engine/base";
import { itemsOf, MAX_LENGTH } from "./builtins";
import { Evaluator, type Globals, Scope, type Traced } from "./evaluator";
import type { Expression } from "./expressions";
import type { Branch, MacroNode, Node, Range, Template } from "./template";
import { type Call, type Callable, equal, objectOf, textOf, truthOf, Unknown, type Value } from "./values";

/** A loop over more items is read once. */
const MAX_TURNS = 200;
const MAX_CALL_DEPTH = 12;

/** A stretch of the rendered text, with the range of the template that it comes from. */
export interface Output extends Range {
  /** `text` is the template's own, character for character. A `value` is what a tag gave. */
  readonly kind: "text" | "value";
  readonly text: string;
}

export interface Rendering {
  readonly outputs: readonly Output[];
  /** The loops that were unrolled. */
  readonly loops: readonly Range[];
  /** The conditions that cannot be told, and the macros that hold one, with each text that another run may have there. */
  readonly unread: readonly (Range & { readonly text: string })[];
  /** What the tag at each range rests on. */
  readonly assumed: readonly (Range & { readonly assumptions: readonly Phrase[] })[];
}

/** What one template or one call of a macro has given so far. */
class Frame implements Rendering {
  outputs: Output[] = [];
  readonly loops: Range[] = [];
  readonly assumed: Rendering["assumed"][number][] = [];
  readonly unread: Rendering["unread"][number][] = [];
  /** The first condition that could not be told, where its branches give different text. */
  undecided: Unknown | undefined;
  /** With `unsure`, whether it returned rests on that condition. */
  returned: { readonly value: Value; readonly unsure?: Unknown } | undefined;

  constructor(readonly template: Template) {}
}

const wholeText = (outputs: readonly Output[]): string => outputs.map(({ text }) => text).join("");
const withoutComments = (sql: string): string => sql.replace(/--.*|\/\*[\s\S]*?(?:\*\/|$)/g, "");
const holdsJoin = (sql: string): boolean => /\bjoin\s/i.test(withoutComments(sql));
export const holdsQuery = (sql: string): boolean => /\b(?:select|join)\s/i.test(withoutComments(sql));

const LATER_CLAUSE = /\b(?:group|having|qualify|window|order|sort|cluster|distribute|union|except|intersect)\b/i;
const LAST_CLAUSE_IS_WHERE = /\bwhere\b(?![\s\S]*\b(?:select|join|group|order)\b)/i;
/** In characters. How far back the clause around a branch is looked for. */
const LOOK_BEHIND = 2_000;

/** What stands for a branch that only drops rows, where it may not be taken: a filter of unknown share, or no limit. */
function openFilter(branch: string, isOptional: boolean, before: () => string, cause: Unknown): string | undefined {
  const sql = withoutComments(branch).trim();
  if (/^(?:1\s*=\s*[02]|false)$/i.test(sql)) return ` ${cause} `;
  if (!isOptional || holdsQuery(sql) || LATER_CLAUSE.test(sql) || sql.split("(").length !== sql.split(")").length)
    return undefined;
  if (/^limit\s+\S+$/i.test(sql)) return " ";
  const keyword = /^(?:where|and)\b/i.exec(sql)?.[0];
  const isFilter = keyword && (/where/i.test(keyword) || LAST_CLAUSE_IS_WHERE.test(withoutComments(before())));
  return isFilter ? ` ${keyword} ${cause} ` : undefined;
}

const plain = (value: Value): Traced => ({ value, assumptions: [] });

function range({ args }: Call): Value {
  const [start, end, step = 1] = args.length === 1 ? [0, ...args] : args;
  if (typeof start !== "number" || typeof end !== "number" || typeof step !== "number") return undefined;
  const length = Math.ceil((end - start) / step);
  return length <= MAX_TURNS ? Array.from({ length }, (_, index) => start + index * step) : undefined;
}

const dict: Callable = ({ args, keywords }) => (args.length === 0 ? new Map(keywords) : undefined);

/**
 * Renders templates of SQL as far as their values are known. Where a condition cannot be told, the first branch is
 * taken, and any other that holds a join, which would otherwise go unseen. A loop over unknown items runs once.
 */
export class Renderer extends Evaluator {
  private readonly frames: Frame[] = [];
  /** Some macro or `set` block has given a query that lacks a branch. Any later tag may print it. */
  private hasPartialQuery = false;

  /**
   * With `listsMacros`, the body of each macro that holds a join is given too, as a statement of its own. Where `predicts`
   * says so, a filter that may not run is left open. A fix must see its text.
   */
  constructor(
    private readonly listsMacros = false,
    private readonly predicts = (): boolean => false,
  ) {
    super();
  }

  render(template: Template, globals: Globals): Rendering {
    return this.inFrame(template, template.nodes, this.scopeOf(globals));
  }

  /** A template as one value, such as a setting of a YAML file. One that is a single tag keeps that tag's type. */
  valueOfTemplate(template: Template, globals: Globals): Value {
    const { nodes, text } = template;
    if (this.frames.length > MAX_CALL_DEPTH) return Unknown.from(text);
    const frame = new Frame(template);
    const [only] = nodes;
    const scope = this.scopeOf(globals);
    if (nodes.length === 1 && only?.kind === "output")
      return this.within(frame, () => this.evaluate(only.value, scope));
    return this.resultOf(this.inFrame(template, nodes, scope), text);
  }

  macro(template: Template, node: MacroNode, globals: Globals): Callable {
    return this.closure(template, node, this.scopeOf(globals));
  }

  private scopeOf(globals: Globals): Scope {
    const scope = new Scope(globals);
    const leave: Callable = ({ args: [value] }) => {
      if (this.frames.length > 1) this.frame.returned ??= { value };
      return "";
    };
    for (const [name, value] of Object.entries({ range, dict, namespace: dict, return: leave }))
      scope.own.set(name, plain(value));
    return scope.inner();
  }

  private get frame(): Frame {
    return this.frames.at(-1) as Frame;
  }

  private within<Result>(frame: Frame, work: () => Result): Result {
    this.frames.push(frame);
    try {
      return work();
    } finally {
      this.frames.pop();
    }
  }

  private inFrame(template: Template, nodes: readonly Node[], scope: Scope): Frame {
    const frame = new Frame(template);
    this.within(frame, () => this.run(nodes, scope));
    return frame;
  }

  /** A guess at a branch will do for a query, whose joins it shows. It will not do for a name. */
  private resultOf({ returned, undecided, unread, outputs }: Frame, source: string): Value {
    if (returned) return returned.unsure ? Unknown.from(source, returned.unsure) : returned.value;
    if (this.exhausted || outputs.reduce((length, { text }) => length + text.length, 0) > MAX_LENGTH) return undefined;
    const text = wholeText(outputs);
    if (undecided && !holdsQuery(text)) return Unknown.from(source, undecided);
    this.hasPartialQuery ||= unread.length > 0;
    return text;
  }

  private closure(template: Template, { signature, body }: MacroNode, outer: Scope): Callable {
    return ({ args, keywords }) => {
      if (signature.kind !== "call" || this.frames.length > MAX_CALL_DEPTH) return undefined;
      const scope = outer.inner();
      const parameters = [...signature.args.map(({ source }) => source), ...signature.keywords.keys()];
      for (const [index, name] of parameters.entries()) {
        const fallback = signature.keywords.get(name);
        const isGiven = index < args.length || keywords.has(name);
        const given = index < args.length ? args[index] : keywords.get(name);
        scope.own.set(name, plain(isGiven ? given : fallback && this.evaluate(fallback, scope)));
      }
      const given = args.filter((arg) => typeof arg === "string" && arg.length < 40);
      return this.resultOf(this.inFrame(template, body, scope), `${signature.callee.source}(${given})`);
    };
  }

  private run(nodes: readonly Node[], scope: Scope): void {
    const { frame } = this;
    for (const node of nodes) {
      if (frame.returned) return;
      this.count(1);
      this.runNode(node, scope);
    }
  }

  private runNode(node: Node, scope: Scope): void {
    const { frame } = this;
    const { start, end } = node;
    switch (node.kind) {
      case "text":
        this.count((end - start) >> 7);
        frame.outputs.push({ kind: "text", text: frame.template.text.slice(start, end), start, end });
        break;
      case "output": {
        const text = this.noting(node, () => textOf(this.evaluate(node.value, scope)));
        this.count(text.length >> 6);
        frame.outputs.push({ kind: "value", text, start, end });
        if (this.hasPartialQuery && holdsQuery(text)) frame.unread.push({ start, end, text: String(Unknown.from("")) });
        break;
      }
      case "do":
        this.evaluate(node.value, scope);
        break;
      case "set":
        this.assign(
          node.target,
          this.traced(() => this.evaluate(node.value, scope)),
          scope,
        );
        break;
      case "if":
        this.runIf(node, scope);
        break;
      case "for":
        this.runFor(node, scope);
        break;
      case "macro":
        this.define(node, scope);
        break;
      case "block":
        this.runBlock(node, scope);
        break;
    }
  }

  private noting<Result>({ start, end }: Range, work: () => Result): Result {
    const { value, assumptions } = this.traced(work);
    if (assumptions.length > 0) this.frame.assumed.push({ start, end, assumptions });
    return value;
  }

  private assign(target: Expression, { value, assumptions }: Traced, scope: Scope): void {
    if (target.kind === "name") scope.own.set(target.name, { value, assumptions });
    else if (target.kind === "list") {
      for (const [index, item] of target.items.entries())
        this.assign(
          item,
          { value: Array.isArray(value) ? value[index] : Unknown.from(item.source, value), assumptions },
          scope,
        );
    } else if (target.kind === "member") {
      const object = this.evaluate(target.object, scope);
      if (object instanceof Map)
        object.set(target.key.source, this.conditionalDepth > 0 ? Unknown.from(target.source) : value);
    }
  }

  /** Runs code that may not run, and gives its output in place of adding it. */
  private tentatively(body: readonly Node[], scope: Scope): Pick<Frame, "outputs" | "returned"> {
    const { frame } = this;
    const before = frame.outputs;
    frame.outputs = [];
    this.conditionalDepth++;
    this.run(body, scope);
    this.conditionalDepth--;
    const { outputs, returned } = frame;
    [frame.outputs, frame.returned] = [before, undefined];
    return { outputs, returned };
  }

  private keep(
    { start, end }: Range,
    { outputs, returned }: Pick<Frame, "outputs" | "returned">,
    isFirst: boolean,
    cause: Unknown,
  ): void {
    const { frame } = this;
    const text = wholeText(outputs);
    if (text.trim() !== "") frame.undecided ??= cause;
    if (returned) frame.returned = { ...returned, unsure: cause };
    if (isFirst || holdsJoin(text)) for (const output of outputs) frame.outputs.push(output);
    else if (withoutComments(text).trim() !== "") frame.unread.push({ start, end, text: withoutComments(text).trim() });
  }

  private runIf(node: Node & { kind: "if" }, scope: Scope): void {
    const possible: Branch[] = [];
    let cause: Unknown | undefined;
    for (const branch of node.branches) {
      const { test } = branch;
      const value = test
        ? this.noting({ start: node.start, end: node.start + 1 }, () => this.evaluate(test, scope))
        : true;
      if (value instanceof Unknown) cause ??= value;
      if (truthOf(value) !== false) possible.push(branch);
      if (truthOf(value)) break;
    }
    if (!cause) {
      this.run(possible[0]?.body ?? [], scope);
      return;
    }
    const scopes = possible.map(() => scope.inner());
    const results = possible.map(({ body }, index) => this.tentatively(body, scopes[index] as Scope));
    const [first = "", ...others] = results.map(({ outputs }) => wholeText(outputs));
    const isOpen = this.leaveOpen(
      node,
      first,
      others.every((text) => text.trim() === ""),
      cause,
    );
    for (const [index, result] of results.entries()) this.keep(node, result, index === 0 && !isOpen, cause);
    for (const name of new Set(scopes.flatMap(({ own }) => [...own.keys()]))) {
      const [one, ...rest] = scopes.map((inner) => inner.find(name));
      const agrees = one && rest.every((other) => equal(one.value, other?.value));
      scope.own.set(name, agrees ? one : plain(Unknown.from(name, cause)));
    }
  }

  /** Gives an open filter in place of a first branch that is one. That any other is taken is an assumption. */
  private leaveOpen({ start, end }: Range, branch: string, isOptional: boolean, cause: Unknown): boolean {
    const { outputs, assumed } = this.frame;
    if (this.frames.length > 1 || branch.trim() === "") return false;
    const before = (): string => wholeText(outputs.slice(-MAX_TURNS)).slice(-LOOK_BEHIND);
    const text = openFilter(branch, isOptional, before, cause);
    if (text !== undefined && this.predicts()) {
      outputs.push({ kind: "value", text, start, end });
      return true;
    }
    const why = cause.waitsOn ? phrase`${code(cause.waitsOn)} is not set` : phrase`its condition cannot be told`;
    assumed.push({
      start,
      end: start + 1,
      assumptions: [phrase`a Jinja ${code("if")} takes its first branch, as ${why}`],
    });
    return false;
  }

  private runFor(node: Node & { kind: "for" }, scope: Scope): void {
    const { names, body, otherwise } = node;
    const filter = node.items.kind === "if" && !node.items.otherwise ? node.items : undefined;
    const { value, assumptions } = this.traced(() => this.evaluate(filter?.body ?? node.items, scope));
    const turnWith = (item: Value): Scope => {
      const inner = scope.inner();
      for (const [index, name] of names.entries()) {
        const part = names.length === 1 ? item : Array.isArray(item) ? item[index] : Unknown.from(name, item);
        inner.own.set(name, { value: part, assumptions });
      }
      return inner;
    };
    const all = itemsOf(value);
    const kept =
      all &&
      all.length <= MAX_TURNS &&
      all.map((item) => !filter || truthOf(this.evaluate(filter.test, turnWith(item))));
    if (!all || !kept || kept.includes(undefined)) {
      const item = Unknown.from(names.join(), value);
      const inner = turnWith(item);
      inner.own.set("loop", plain(objectOf({})));
      this.keep(node, this.tentatively(body, inner), true, item);
      return;
    }
    const items = all.filter((_, index) => kept[index]);
    const { length } = items;
    if (length === 0) this.run(otherwise, scope);
    if (length > 1) this.frame.loops.push({ start: node.start, end: node.end });
    for (const [index, item] of items.entries()) {
      if (index > 0 && this.exhausted) break;
      const inner = turnWith(item);
      const loop = objectOf({
        index: index + 1,
        index0: index,
        first: index === 0,
        last: index === length - 1,
        length,
      });
      inner.own.set("loop", plain(loop));
      this.run(body, inner);
    }
  }

  private define(node: MacroNode, scope: Scope): void {
    const { signature } = node;
    if (signature.kind !== "call") return;
    scope.own.set(signature.callee.source, plain(this.closure(this.frame.template, node, scope)));
    if (!this.listsMacros) return;
    const inner = scope.inner();
    for (const name of [...signature.args.map(({ source }) => source), ...signature.keywords.keys()])
      inner.own.set(name, plain(Unknown.from(name)));
    this.addStatement(node, this.inFrame(this.frame.template, node.body, inner));
  }

  private runBlock(node: Node & { kind: "block" }, scope: Scope): void {
    const { tag, head, body } = node;
    if (tag === "filter") this.run(body, scope);
    else if (tag !== "docs") {
      const { value: frame, assumptions } = this.traced(() => this.inFrame(this.frame.template, body, scope.inner()));
      // A query that is kept in a variable stays where it is written, so that its joins are shown there.
      const isStatement = this.frames.length === 1 && this.addStatement(node, frame, tag === "snapshot");
      const name = /^\w*/.exec(head)?.[0] ?? "";
      if (tag === "set")
        scope.own.set(name, {
          value: (isStatement ? undefined : this.resultOf(frame, name)) ?? Unknown.from(name),
          assumptions,
        });
    }
  }

  /** Adds a block's text as a statement of its own, if it holds a join. */
  private addStatement({ start, end }: Range, { outputs, loops, unread, assumed }: Frame, always = false): boolean {
    if (!always && !holdsJoin(wholeText(outputs))) return false;
    const { frame } = this;
    const semicolon = (at: number): Output => ({ kind: "value", text: "\n;", start: at, end: at });
    frame.outputs = frame.outputs.concat(semicolon(start), outputs, semicolon(end));
    frame.loops.push(...loops);
    frame.unread.push(...unread);
    frame.assumed.push(...assumed);
    return true;
  }
}
