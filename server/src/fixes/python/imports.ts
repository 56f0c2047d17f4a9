import type { SparkNames, Surroundings } from "../../python/site";
import type { Import, Node, Statement } from "../../python/syntax/nodes";
import { unusedName } from "../names";
import type { Change } from "./draft";
import { closesLine, commentLinesAbove, indentAt, lineEnd, opensLine } from "./lines";
import { itemAdded } from "./lists";

const FUNCTIONS = "pyspark.sql.functions";

const isImport = (statement: Statement): statement is Import => statement.kind === "import";
const isFromSpark = ({ from, names }: Import): boolean => /^pyspark\b/.test(from ?? names[0]?.path ?? "");
const listsFunctions = ({ from, names }: Import): boolean => from === FUNCTIONS && names[0]?.path !== "*";

/** Spells PySpark's functions as the file does, and imports those that it lacks. */
export class Imports {
  private readonly missing = new Set<string>();
  private moduleAlias: string | undefined;
  private lacksSession = false;

  constructor(
    private readonly names: SparkNames,
    private readonly around: Surroundings,
  ) {}

  spell(member: string): string {
    const bare = this.names.functionName(member);
    if (bare && !this.isImportedOnlyUnderIf(bare)) return bare;
    const module = this.names.functionsModule();
    if (module && !this.isImportedOnlyUnderIf(module)) return `${module}.${member}`;
    const { cells, namesInUse } = this.around;
    const importsByName = [...cells.flatMap((cell) => cell.statements.filter(isImport)), ...this.inForce()].some(
      listsFunctions,
    );
    if (importsByName && !namesInUse.has(member)) {
      this.missing.add(member);
      return member;
    }
    this.moduleAlias ??= ["F", "sf"].find((name) => !namesInUse.has(name));
    this.moduleAlias ??= unusedName("spark_functions", (name) => namesInUse.has(name));
    return `${this.moduleAlias}.${member}`;
  }

  sessionClass(): string {
    const imported = this.inForce()
      .filter(isFromSpark)
      .flatMap(({ names }) => names)
      .find(({ path }) => path === "SparkSession");
    this.lacksSession = !imported;
    return imported?.alias ?? "SparkSession";
  }

  changes(): Change[] {
    const members = [...this.missing].sort();
    const list = this.inForce().findLast(listsFunctions);
    const lines = [
      ...(this.lacksSession ? ["from pyspark.sql import SparkSession"] : []),
      ...(this.moduleAlias ? [`from pyspark.sql import functions as ${this.moduleAlias}`] : []),
      ...(members.length > 0 && !list ? [`from ${FUNCTIONS} import ${members.join(", ")}`] : []),
    ];
    return [
      ...(list ? members.map((member) => this.addedTo(list, member)) : []),
      ...(lines.length > 0 ? [this.added(lines)] : []),
    ];
  }

  /** As under `if TYPE_CHECKING:`, where the name does not exist when the job runs. */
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

  /** In its alphabetical place, if the list is sorted. */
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
    const after =
      fromSpark.findLast(({ from }) => (from ?? "") <= "pyspark.sql") ??
      fromSpark.at(-1) ??
      imports.findLast(({ end }) => end <= firstOther.start);
    if (after) {
      const end = lineEnd(text, after.end);
      return { start: end, end, text: lines.map((line) => `\n${indentAt(text, after.start)}${line}`).join("") };
    }
    const start = commentLinesAbove(text, firstOther.start)[0] ?? firstOther.start;
    const blanks = firstOther.kind === "function" || firstOther.kind === "class" ? "\n\n" : "\n";
    return { start, end: start, text: `${lines.join("\n")}\n${blanks}${indentAt(text, start)}` };
  }
}
