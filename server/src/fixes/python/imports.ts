import { applyToText } from "../../documents/mapping";
import type { CallSyntax, SparkNames } from "../../python/site";
import type { Import, Node, Statement } from "../../python/syntax/nodes";
import { descendantsOf } from "../../python/syntax/walk";
import { unusedName } from "../text";
import { bindersAt, moduleImports } from "./bindings";
import type { Change } from "./draft";
import type { Style } from "./layout";
import { closesLine, commentLinesAbove, indentAt, itemAdded, lineEnd, lineStart, opensLine } from "./text";

const FUNCTIONS = "pyspark.sql.functions";

const isImport = (statement: Statement): statement is Import => statement.kind === "import";
const isFromSpark = ({ from, names }: Import): boolean => /^pyspark\b/.test(from ?? names[0]?.path ?? "");
const listsFunctions = ({ from, names }: Import): boolean => from === FUNCTIONS && names[0]?.path !== "*";
const isStar = ({ names }: Import): boolean => names[0]?.path === "*";

/** These modules export only classes, or PySpark's functions themselves. */
const HARMLESS_STARS = /^(pyspark|pyspark\.sql(\.(functions|types|window))?|awsglue\.\w+|delta(\.tables)?|typing)$/;
/** A star import from another library may bring any name. NumPy, for one, has its own `broadcast`. */
const isForeignStar = (node: Import): boolean => isStar(node) && !HARMLESS_STARS.test(node.from ?? "");

/** PySpark's functions that would hide one of Python's from the code that shares this module's names. */
const BUILTINS = /^(abs|ascii|bin|chr|filter|hash|hex|max|min|pow|round|slice|sum)$/;

/** Whether the import makes `spelling` stand for the dotted `path`. */
const provides = ({ from, names }: Import, spelling: string, path: string): boolean =>
  names.some(({ path: imported, alias }) =>
    from === undefined && alias === undefined
      ? spelling === path && path.split(".")[0] === imported.split(".")[0]
      : (alias ?? imported) === spelling && (from ? `${from}.${imported}` : imported) === path,
  );

/** Spells PySpark's functions as the file does, and imports those that it lacks. */
export class Imports {
  private readonly missing = new Set<string>();
  private moduleAlias: string | undefined;

  constructor(
    private readonly names: SparkNames,
    private readonly around: CallSyntax,
    private readonly style: Style,
  ) {}

  spell(member: string): string {
    const bare = this.names.functionName(member);
    if (bare && this.means(bare, `${FUNCTIONS}.${member}`)) return bare;
    const module = this.names.functionsModule();
    if (module && this.means(module, FUNCTIONS)) return `${module}.${member}`;
    const { cells, namesInUse } = this.around;
    const importsByName = [...cells.flatMap((cell) => cell.statements.filter(isImport)), ...this.inForce()].some(
      listsFunctions,
    );
    const stars = moduleImports(cells).filter(isForeignStar);
    if (importsByName && stars.length === 0 && !namesInUse.has(member) && !BUILTINS.test(member)) {
      this.missing.add(member);
      return member;
    }
    // The new import goes after the stars that are in force. A later one might bring a short name of its own.
    const usual = stars.every((star) => this.inForce().includes(star)) ? ["F", "sf"] : [];
    this.moduleAlias ??= usual.find((name) => !namesInUse.has(name));
    this.moduleAlias ??= unusedName("spark_functions", (name) => namesInUse.has(name));
    return `${this.moduleAlias}.${member}`;
  }

  changes(): Change[] {
    const members = [...this.missing].sort();
    const list = this.inForce().findLast(listsFunctions);
    const lines = [
      ...(this.moduleAlias ? [`from pyspark.sql import functions as ${this.moduleAlias}`] : []),
      ...(members.length > 0 && !list ? [`from ${FUNCTIONS} import ${members.join(", ")}`] : []),
    ];
    return [
      ...(list && members.length > 0 ? this.extended(list, members) : []),
      ...(lines.length > 0 ? [this.added(lines)] : []),
    ];
  }

  /** Whether a spelling that the evaluation found stands for `path` however the file runs. */
  private means(spelling: string, path: string): boolean {
    const { cells, statement } = this.around;
    const name = spelling.split(".")[0] as string;
    const binders = this.withoutFallbacks(bindersAt(this.around, name));
    // The evaluation has followed a lone import, which may come by way of the user's own module.
    const isOwn = (node: Node): boolean =>
      node.kind === "import" && (binders.length === 1 || provides(node, spelling, path));
    if (!binders.every(isOwn) || this.isImportedOnlyUnderIf(name)) return false;
    const imports = moduleImports(cells);
    const isLocal = binders.some((binder) => !imports.includes(binder as Import));
    if (isLocal) return binders.some(({ end }) => end <= statement.start);
    const source = imports.findLastIndex((node) =>
      binders.length > 0 ? binders.includes(node) : isStar(node) && node.from === FUNCTIONS,
    );
    if (!imports.slice(source + 1).some(isForeignStar)) return true;
    // A file that calls `F.col` shows what its `F` is. A bare `broadcast` may be anyone's.
    const shown = new RegExp(`\\b${spelling}\\.(col|lit|when|expr|broadcast)\\(`);
    return path === FUNCTIONS && cells.some(({ code }) => shown.test(code.text));
  }

  /** An `except` that stands in for a failed import runs only where there is no PySpark. */
  private withoutFallbacks(binders: readonly Node[]): readonly Node[] {
    if (binders.length < 2) return binders;
    const guards = descendantsOf(this.around.cells.flatMap(({ statements }) => statements)).flatMap((node) =>
      node.kind === "try" && node.body.some((one) => isImport(one) && binders.includes(one)) ? node.handlers : [],
    );
    const fallbacks = new Set(descendantsOf(guards));
    return binders.filter((binder) => binder.kind === "import" || !fallbacks.has(binder));
  }

  /** Such a name may not exist when the job runs, as under `if TYPE_CHECKING:`. */
  private isImportedOnlyUnderIf(name: string): boolean {
    const { cells, ancestors } = this.around;
    const binds = (node: Node): boolean => node.kind === "imported" && (node.alias ?? node.path) === name;
    const guarded = cells
      .flatMap(({ statements }) => statements.filter((statement) => statement.kind === "if"))
      .flatMap((statement) => (ancestors.includes(statement) ? [] : statement.body));
    const importsIt = (statement: Statement): boolean => isImport(statement) && statement.names.some(binds);
    if (!guarded.some(importsIt)) return false;
    return !cells.some(({ statements }) => statements.some(importsIt)) && !this.inForce().some(importsIt);
  }

  /** The imports that are sure to have run before the site. Only its own cell counts, so that the cell can be run again alone. */
  private inForce(): Import[] {
    const { cell, ancestors, statement } = this.around;
    const bodies = ancestors.flatMap((node) => (node.kind === "function" && node !== statement ? node.body : []));
    return [...cell.statements, ...bodies].filter(isImport).filter(({ end }) => end <= statement.start);
  }

  /** A list on one line gets a line for each name once it no longer fits. */
  private extended(list: Import, members: readonly string[]): Change[] {
    const { text } = this.around.cell.code;
    const changes = members.map((member) => this.addedTo(list, member));
    const added = changes.reduce((sum, change) => sum + change.text.length, 0);
    const written = text.slice(list.start, list.end);
    if (written.includes("\n") || list.end - lineStart(text, list.start) + added <= this.style.width) return changes;
    const shifted = changes.map((change) => ({
      ...change,
      start: change.start - list.start,
      end: change.end - list.start,
    }));
    const names = applyToText(written, shifted)
      .replace(/^.*?\bimport\b|[()]/g, "")
      .split(",")
      .map((name) => name.trim());
    const indent = indentAt(text, list.start);
    const lines = names.filter(Boolean).map((name) => `${indent}${this.style.indent}${name},\n`);
    return [{ start: list.start, end: list.end, text: `from ${FUNCTIONS} import (\n${lines.join("")}${indent})` }];
  }

  /** The member goes in its alphabetical place if the list is sorted, and otherwise last. */
  private addedTo({ names }: Import, member: string): Change {
    const sorted = names.every(({ path }, index) => (names[index - 1]?.path ?? "") <= path);
    return itemAdded(
      this.around.cell.code.text,
      names,
      member,
      sorted ? names.find(({ path }) => path > member) : undefined,
    );
  }

  private added(lines: readonly string[]): Change {
    const { statements, code } = this.around.cell;
    const { text } = code;
    const imports = this.inForce().filter(({ start, end }) => opensLine(text, start) && closesLine(text, end));
    const firstOther = statements.find(
      (statement) => !isImport(statement) && !(statement.kind === "expression" && statement.value.kind === "string"),
    ) as Statement;
    const fromSpark = imports.filter(isFromSpark);
    const usual =
      fromSpark.findLast(({ from }) => (from ?? "") <= "pyspark.sql") ??
      fromSpark.at(-1) ??
      imports.findLast(({ end }) => end <= firstOther.start);
    const star = this.inForce().findLast(isForeignStar);
    const after = star && star.start > (usual?.start ?? -1) ? star : usual;
    if (after) {
      const end = lineEnd(text, after.end);
      return { start: end, end, text: lines.map((line) => `\n${indentAt(text, after.start)}${line}`).join("") };
    }
    const start = commentLinesAbove(text, firstOther.start)[0] ?? firstOther.start;
    const blanks = firstOther.kind === "function" || firstOther.kind === "class" ? "\n\n" : "\n";
    return { start, end: start, text: `${lines.join("\n")}\n${blanks}${indentAt(text, start)}` };
  }
}
