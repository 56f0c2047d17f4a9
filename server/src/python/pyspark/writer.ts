import { build, type UnresolvedExpr } from "@joinlens/engine/analyzer";
import type { WriteColumn, WriteMode, WriterSpec, WriteTarget } from "@joinlens/engine/logical";
import { parseName } from "../../sql";
import { type Items, keywordsOf, spread } from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import type { Invocation } from "../values/invocation";
import { type Handler, methods, type NativeType, native } from "../values/native";
import { likelyText, textOf } from "../values/text";
import { foreign, given, NONE, numberOf, truthOf, unknown, type Value } from "../values/value";
import { frameValue } from "./as-frame";
import { Column } from "./columns";
import type { DataFrame } from "./dataframe";
import { sessionOf } from "./driver";

// `df.write`, `df.writeStream` and `df.writeTo`: where they write, and how they lay out their files.

interface Writer {
  readonly source: DataFrame;
  readonly spec?: WriterSpec;
  /** The argument of `writeTo`. */
  readonly table?: Value;
  /** By lower-case name. The mode and the format are among them. */
  readonly options: ReadonlyMap<string, Value>;
}

export function write({ frame }: DataFrame, call: Invocation, spec?: WriterSpec, target?: WriteTarget): Value {
  build.write(frame, target, call.origin, spec);
  return unknown("result");
}

/** The table or path that a value names. */
export function targetOf(
  name: Value | undefined,
  access: WriteTarget["access"],
  mode: WriteMode,
  format?: string,
): WriteTarget | undefined {
  if (!name || !given(name)) return undefined;
  const { text, guess: assumption } = textOf(name);
  if (access === "path") return { name: text, access, mode, format, assumption };
  const parts = parseName(text);
  const [first = "", second = ""] = parts;
  return parts.length === 2 && second.includes("/")
    ? { name: second, access: "path", mode, format: first.toLowerCase(), assumption }
    : { name: parts.join("."), access, mode, format, assumption };
}

/** The session's `branch`: the condition under way, or else the function that nothing calls. */
export const branchOf = ({ undoLog, loading, entry, stack }: Evaluation): unknown =>
  undoLog.conditionalSince || (loading[0] === entry.path ? undefined : stack[0]);

const changed = (writer: Writer, changes: Partial<WriterSpec>): Writer => ({
  ...writer,
  spec: { partitionBy: [], ...writer.spec, ...changes },
});

function withOptions(writer: Writer, added: Iterable<readonly [string, Value | undefined]>): Writer {
  const options = new Map(writer.options);
  for (const [name, value] of added) if (value && given(value)) options.set(name.toLowerCase(), value);
  return { ...writer, options };
}

const UNKNOWN_COLUMN: WriteColumn = { name: undefined };

const columnsOf = ({ items, open }: Items): WriteColumn[] => [
  ...items.map((item) => ({ name: likelyText(item) })),
  ...(open ? [UNKNOWN_COLUMN] : []),
];

const nameOf = (expr: UnresolvedExpr | undefined): string | undefined =>
  expr?.kind === "name" ? expr.parts.at(-1) : undefined;

/** `writeTo` also takes columns and transforms, such as `days("ts")` and `bucket(16, "k")`. */
function partitionedBy({ items, open }: Items): WriterSpec {
  const partitionBy: WriteColumn[] = [];
  let bucketBy: WriterSpec["bucketBy"];
  for (const item of items) {
    const expr = item instanceof Column ? item.expr() : undefined;
    if (expr?.kind !== "call") {
      partitionBy.push({ name: nameOf(expr) ?? likelyText(item) });
      continue;
    }
    const [first] = expr.args;
    const name = nameOf(expr.args.at(-1));
    const count = first?.kind === "literal" && typeof first.value === "bigint" ? Number(first.value) : undefined;
    if (expr.name === "bucket") bucketBy = { columns: [{ name }], count };
    else partitionBy.push({ name, transform: expr.name });
  }
  return { partitionBy: open ? [...partitionBy, UNKNOWN_COLUMN] : partitionBy, bucketBy };
}

const textOption = ({ options }: Writer, name: string): string | undefined =>
  likelyText(options.get(name))?.toLowerCase();

/** Any other mode fails or does nothing where the table exists, and so creates it. */
function saveMode(writer: Writer, call: Invocation): WriteMode {
  const mode = writer.options.has("mode") ? textOption(writer, "mode") : "error";
  if (mode === undefined || writer.options.has("replacewhere")) return "change";
  if (mode !== "overwrite") return mode === "append" ? mode : "overwrite";
  const key = "partitionoverwritemode";
  const isDynamic = writer.options.has(key)
    ? textOption(writer, key) !== "static"
    : sessionOf(call).overwritesDynamically;
  return isDynamic && writer.spec?.partitionBy.length ? "overwrite-partitions" : "overwrite";
}

function save(writer: Writer, call: Invocation, target: WriteTarget | undefined): Value {
  const path = target?.access === "catalog" ? writer.options.get("path") : undefined;
  const ifMissing = textOption(writer, "mode") === "ignore";
  const most = writer.options.get("maxrecordsperfile");
  const rowsPerFile = numberOf(most) ?? (Number(likelyText(most)) || undefined);
  return write(
    writer.source,
    call,
    writer.spec,
    target && { ...target, location: path && textOf(path).text, ifMissing, rowsPerFile },
  );
}

/** A method whose arguments are the writer's options too. `format` is set where the method's name gives it. */
const saving =
  (access: WriteTarget["access"], { format, mode }: { format?: true; mode?: WriteMode } = {}): Handler<Writer> =>
  (base, call, ...args) => {
    const { api, parameters } = call.signature;
    const withArguments = withOptions(base, [
      ...call.keywords,
      ...parameters.map((name, at) => [name, args[at]] as const),
    ]);
    const columns = withArguments.options.get("partitionby");
    const writer = columns ? changed(withArguments, { partitionBy: columnsOf(spread([columns])) }) : withArguments;
    const stored = format ? api : textOption(writer, "format");
    const name = access === "path" ? writer.options.get("path") : args[0];
    // Iceberg's `save("db.t")` takes a table.
    const isTable = stored === "iceberg" && name !== undefined && !textOf(name).text.includes("/");
    return save(writer, call, targetOf(name, isTable ? "catalog" : access, mode ?? saveMode(writer, call), stored));
  };

function insertInto(writer: Writer, call: Invocation, name: Value | undefined, overwrite: Value | undefined): Value {
  const stated = writer.options.has("mode") ? saveMode(writer, call) : "append";
  const overwrites = overwrite && given(overwrite) ? truthOf(overwrite) : stated !== "append";
  const isTold = overwrites !== undefined && stated !== "change" && !writer.options.has("partitionoverwritemode");
  const target = targetOf(name, "catalog", !isTold ? "change" : overwrites ? "overwrite" : "append");
  return save(writer, call, target && { ...target, inserts: "by-position" });
}

/** The last call of a `writeTo`. */
const savingTo =
  (mode: WriteMode): Handler<Writer> =>
  (writer, call) =>
    save(writer, call, targetOf(writer.table, "catalog", mode, textOption(writer, "format")));

const WRITER: NativeType<Writer> = {
  name: "DataFrameWriter",
  methods: methods({
    "partitionBy()": (writer, call) => native(WRITER, changed(writer, { partitionBy: columnsOf(call.rest()) })),
    "partitionedBy()": (writer, call) => native(WRITER, changed(writer, partitionedBy(call.rest()))),
    "bucketBy(numBuckets, col)": (writer, call, count, first = NONE) => {
      const columns = columnsOf(spread([first, ...call.args.slice(2)], call.open === "*"));
      return native(WRITER, changed(writer, { bucketBy: { columns, count: numberOf(count) } }));
    },
    "mode(saveMode)": (writer, _, mode) => native(WRITER, withOptions(writer, [["mode", mode]])),
    "format using(source)": (writer, _, format) => native(WRITER, withOptions(writer, [["format", format]])),
    "option(key, value)": (writer, _, key = NONE, value) =>
      native(WRITER, withOptions(writer, [[textOf(key).text, value]])),
    "options(options)": (writer, call, all) =>
      native(WRITER, withOptions(writer, all?.kind === "dict" ? keywordsOf(all) : call.keywords)),
    "save(path, format, mode, partitionBy)": saving("path"),
    "saveAsTable(name, format, mode, partitionBy)": saving("catalog"),
    "start(path, format, outputMode, partitionBy)": saving("path", { mode: "append" }),
    "toTable table(tableName, format, outputMode, partitionBy)": saving("catalog", { mode: "append" }),
    "parquet orc(path, mode, partitionBy)": saving("path", { format: true }),
    "csv json xml delta(path, mode)": saving("path", { format: true }),
    "text(path)": saving("path", { format: true }),
    "insertInto(tableName, overwrite)": insertInto,
    "jdbc synapsesql()": (writer, call) => save(writer, call, undefined),
    "create replace createOrReplace()": savingTo("overwrite"),
    "append()": savingTo("append"),
    "overwritePartitions()": savingTo("overwrite-partitions"),
    "overwrite()": savingTo("change"),
    "foreachBatch(func)": (writer, call, body = NONE) => {
      const inputs = [writer.source.frame];
      const batch = build.opaque(sessionOf(call), { label: "micro-batch", inputs }, call.origin);
      call.invoke(body, frameValue(batch), foreign("batch_id"));
      return native(WRITER, writer);
    },
  }),
  otherMethod: (writer) => native(WRITER, writer),
};

/** `call` is that of `writeTo`. */
export const writerOf = (source: DataFrame, call?: Invocation): Value =>
  native(WRITER, { source, table: call?.args[0] ?? call?.keywords.get("table"), options: new Map() });
