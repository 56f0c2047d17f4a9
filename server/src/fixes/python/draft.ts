import { lineOf, type Origin, phrase } from "@joinlens/engine/base";
import type { Side } from "@joinlens/engine/logical";
import { type CallSyntax, callSyntaxOf, type PythonSite } from "../../python/site";
import type { Range } from "../../python/syntax/nodes";
import type { FixContext } from "../fix-context";
import { filled } from "../line-length";
import { unusedName } from "../names";
import { refuse } from "../refusal";
import { Imports } from "./imports";
import { wrapped } from "./layout";
import { commentsIn, indentAt } from "./lines";
import { stringLiteral } from "./literals";
import { canHoist, hasBindingComment, preludeOffset, preludeScope } from "./prelude";
import { type Style, styleOf } from "./style";

/** Replaces a range of a cell's code. */
export interface Change extends Range {
  readonly text: string;
}

/** The changes around one Python call, as they are gathered. Offsets count in its cell. */
export class Draft {
  readonly site: PythonSite;
  readonly around: CallSyntax;
  readonly source: string;
  readonly style: Style;
  readonly canHoist: boolean;
  private readonly imports: Imports;
  readonly changes: Change[] = [];
  private readonly prelude: string[] = [];
  private readonly defined = new Set<string>();
  private why: { readonly text: string; readonly at: number | undefined } | undefined;

  constructor(
    readonly origin: Origin,
    { sites, isTaken }: FixContext,
  ) {
    const { syntax } = sites.get(origin);
    if (syntax?.language !== "python")
      refuse(phrase`The code on ${lineOf(origin)} is not a PySpark call that can be edited.`);
    this.site = syntax as PythonSite;
    const around = callSyntaxOf(this.site);
    const has = (name: string): boolean => around.namesInUse.has(name) || isTaken?.(name) === true;
    this.around = { ...around, namesInUse: { has } };
    if (this.around.repaired) refuse(phrase`The statement on ${lineOf(origin)} has a syntax error.`);
    if (this.around.ancestors.some(({ kind }) => kind === "interpolation")) {
      refuse(phrase`The call on ${lineOf(origin)} is inside an f-string. Move it out first.`);
    }
    this.source = this.around.cell.code.text;
    this.style = styleOf(this.site.cells);
    this.canHoist = canHoist(this.around);
    this.imports = new Imports(this.site.names, this.around, this.style);
  }

  /** The indentation of new statements. */
  get indent(): string {
    return indentAt(this.source, preludeOffset(this.around));
  }

  textOf({ start, end }: Range): string {
    return this.source.slice(start, end);
  }

  string(value: string): string {
    return stringLiteral(value, this.style.quote);
  }

  /** A call of a member of `pyspark.sql.functions`. */
  call(member: string, ...args: readonly (string | number)[]): string {
    return `${this.function(member)}(${args.join(", ")})`;
  }

  function(member: string): string {
    return this.imports.spell(member);
  }

  apply(change: Change): void {
    this.changes.push(change);
  }

  /** The comments that the range held move above the statement. */
  replace(range: Range, text: string): void {
    for (const comment of commentsIn(this.around.cell, range)) this.prelude.push(this.textOf(comment));
    this.move(range, text);
  }

  /** For a range that is written anew elsewhere, comments and all. */
  move({ start, end }: Range, text: string): void {
    this.apply({ start, end, text });
  }

  insert(at: number, text: string): void {
    this.replace({ start: at, end: at }, text);
  }

  /** Puts a statement before the call's own. */
  precede(statement: string): void {
    this.prelude.push(wrapped(statement, this.indent, this.style));
  }

  /** Gives code a variable, and returns its name. Where no statement can stand before the call, it returns the code. */
  define(wanted: string, code: string): string {
    if (!this.canHoist) return code;
    return this.assign(wanted, code);
  }

  unusedVariable(wanted: string): string {
    return unusedName(wanted, (each) => this.around.namesInUse.has(each) || this.defined.has(each));
  }

  private assign(wanted: string, code: string): string {
    const name = this.unusedVariable(wanted);
    this.defined.add(name);
    this.precede(`${name} = ${code}`);
    return name;
  }

  /** Gives a literal a name, in capitals outside a function. Code nested in a class's body could not see it. */
  constant(wanted: string, literal: string, note?: string): string {
    const scope = preludeScope(this.around)?.kind;
    if (scope === "class" || hasBindingComment(this.around)) return literal;
    if (note) this.prelude.push(this.comment(note));
    return this.assign(scope ? wanted : wanted.toUpperCase(), literal);
  }

  /** A comment on the next variable to be defined. */
  note(text: string): void {
    if (this.canHoist) this.prelude.push(this.comment(text));
  }

  comment(text: string, indent = this.indent): string {
    return filled(text, this.style.width - indent.length - "# ".length)
      .map((line) => `# ${line}`)
      .join(`\n${indent}`);
  }

  /** A variable for each side's code, or one for both where that is the same. */
  defineForSides(wanted: string, codeFor: (side: Side) => string): { readonly [side in Side]: string } {
    const [left, right] = [codeFor("left"), codeFor("right")];
    if (left !== right)
      return { left: this.define(`${wanted}_left`, left), right: this.define(`${wanted}_right`, right) };
    const both = this.define(wanted, left);
    return { left: both, right: both };
  }

  /** The comment goes above the new statements. With none, it goes at `lineAt`, which opens a line inside brackets. */
  explain(text: string | undefined, lineAt?: number): void {
    this.why = text === undefined ? undefined : { text, at: lineAt };
  }

  importChanges(): Change[] {
    return this.imports.changes();
  }

  preludeChange(): Change {
    const start = (this.prelude.length === 0 ? this.why?.at : undefined) ?? preludeOffset(this.around);
    const indent = indentAt(this.source, start);
    const lines = [...(this.why ? [this.comment(this.why.text, indent)] : []), ...this.prelude];
    return { start, end: start, text: lines.map((line) => `${line}\n${indent}`).join("") };
  }
}
