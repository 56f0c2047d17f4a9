import type { Random } from "../../judge/generator/random";
import { TABLES, type TableName } from "../shop";

/** Rows that a later step can name. In Python, `calls` are those of a chain that no variable holds yet. */
export interface Frame {
  readonly name: string;
  readonly columns: readonly string[];
  readonly calls?: readonly string[];
}

/** `python` is the calls on the input, and `sql` the lines of a query. A join and its condition share one line. */
export interface StepCode {
  readonly python: readonly string[];
  readonly sql: readonly string[];
}

const READ_BY_PATH: readonly TableName[] = ["products", "returns"];

export const indented = (lines: readonly string[], by = "    ") => lines.map((line) => line && by + line);

/** A job as it is being written, in one language. */
export class Pipeline {
  readonly reads: string[] = [];
  /** The Python functions, by their names. */
  readonly helpers = new Map<string, readonly string[]>();
  body: string[] = [];
  private ctes: string[] = [];
  private names = 0;

  constructor(
    public random: Random,
    readonly language: "python" | "sql",
    /** Holds the tables' files. */
    private readonly data: string,
    /** For what the job writes. */
    readonly out: string,
    private readonly unmarked = new Set<string>(),
  ) {}

  name(stem: string): string {
    return `${stem}_${++this.names}`;
  }

  /** For a query in a string of this job. */
  inSql(): Pipeline {
    return new Pipeline(this.random, "sql", this.data, this.out, this.unmarked);
  }

  /** Spark keeps no mark of the line on these joins, so a job may have only one of each. */
  claims(kind: "cross join" | "IN"): boolean {
    return !this.unmarked.has(kind) && Boolean(this.unmarked.add(kind));
  }

  columnsOf(table: TableName): string[] {
    return Object.keys(TABLES[table].columns);
  }

  table(table: TableName): Frame {
    const columns = this.columnsOf(table);
    const path = READ_BY_PATH.includes(table) && `${this.data}/${table}`;
    if (this.language === "sql") return { name: path ? `parquet.\`${path}\`` : `shop.${table}`, columns };
    const read = `${table} = ${path ? `spark.read.parquet("${path}")` : `spark.table("shop.${table}")`}`;
    if (!this.reads.includes(read)) this.reads.push(read);
    return { name: table, columns };
  }

  step(input: Frame, stem: string, { python, sql }: StepCode, columns = input.columns): Frame {
    if (this.language === "sql") {
      const name = this.name(stem);
      this.ctes.push([`${name} AS (`, ...indented(sql, "  "), ")"].join("\n"));
      return { name, columns };
    }
    const chain = { name: input.name, columns, calls: [...(input.calls ?? []), ...python] };
    return this.random.chance(0.55) ? chain : this.named(chain, stem);
  }

  /** Ends a chain, so that the rows can be used twice. */
  named(frame: Frame, stem = "rows"): Frame {
    const { name: start, calls, columns } = frame;
    if (!calls) return frame;
    const name = this.name(stem);
    if (calls.length === 1) this.body.push(`${name} = ${start}${calls[0]}`);
    else this.body.push(`${name} = (`, ...indented([start, ...calls]), ")");
    return { name, columns };
  }

  /** The steps so far as one query. */
  query(select: string): string[] {
    const ctes = this.ctes.splice(0);
    return [...(ctes.length > 0 ? `WITH ${ctes.join(",\n")}`.split("\n") : []), select];
  }

  /** Makes the rows known to all later statements. */
  shared(frame: Frame, isCached: boolean): Frame {
    if (this.language === "python")
      return this.named(isCached ? { ...frame, calls: [...(frame.calls ?? []), ".cache()"] } : frame, "base");
    const name = this.name("base");
    this.body.push(`CREATE OR REPLACE TEMP VIEW ${name} AS`, ...this.query(`SELECT * FROM ${frame.name};`), "");
    if (isCached) this.body.push(`CACHE ${this.random.pick(["", "LAZY "])}TABLE ${name};`, "");
    return { name, columns: frame.columns };
  }

  /** Puts what `write` adds under a loop's header. */
  within(header: string, write: () => void): void {
    const before = this.body;
    this.body = [];
    write();
    this.body = [...before, header, ...indented(this.body)];
  }
}
