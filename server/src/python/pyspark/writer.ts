import { build, type UnresolvedExpr } from "@joinlens/engine/analyzer";
import type { WriteColumn, WriterSpec } from "@joinlens/engine/logical";
import { type Items, spread } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { methods, type NativeType, native } from "../values/native";
import { likelyText } from "../values/text";
import { foreign, given, NONE, numberOf, unknown, type Value } from "../values/value";
import { frameValue } from "./as-frame";
import { Column } from "./columns";
import type { DataFrame } from "./dataframe";
import { sessionOf } from "./driver";

// `df.write`, `df.writeStream` and `df.writeTo`. Of a writer's options, only those that lay out its files are kept.

interface Writer {
  readonly source: DataFrame;
  readonly spec?: WriterSpec;
}

export function write({ frame }: DataFrame, call: Invocation, spec?: WriterSpec): Value {
  build.action(frame, "write", call.origin, spec);
  return unknown("result");
}

const changed = ({ source, spec }: Writer, changes: Partial<WriterSpec>): Writer => ({
  source,
  spec: { partitionBy: [], ...spec, ...changes },
});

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

function save(writer: Writer, call: Invocation): Value {
  const at = call.signature.parameters.indexOf("partitionBy");
  const columns = given(call.args[at] ?? call.keywords.get("partitionBy"));
  const { source, spec } = columns ? changed(writer, { partitionBy: columnsOf(spread([columns])) }) : writer;
  return write(source, call, spec);
}

const WRITER: NativeType<Writer> = {
  name: "DataFrameWriter",
  methods: methods({
    "partitionBy()": (writer, call) => native(WRITER, changed(writer, { partitionBy: columnsOf(call.rest()) })),
    "partitionedBy()": (writer, call) => native(WRITER, changed(writer, partitionedBy(call.rest()))),
    "bucketBy(numBuckets, col)": (writer, call, count, first = NONE) => {
      const columns = columnsOf(spread([first, ...call.args.slice(2)], call.open === "*"));
      return native(WRITER, changed(writer, { bucketBy: { columns, count: numberOf(count) } }));
    },
    "save saveAsTable start toTable(target, format, mode, partitionBy)": save,
    "parquet orc(path, mode, partitionBy)": save,
    "insertInto csv json text xml jdbc synapsesql delta()": save,
    "create replace createOrReplace append overwrite overwritePartitions table()": save,
    "foreachBatch(func)": (writer, call, body = NONE) => {
      const inputs = [writer.source.frame];
      const batch = build.opaque(sessionOf(call), { label: "micro-batch", inputs }, call.origin);
      call.invoke(body, frameValue(batch), foreign("batch_id"));
      return native(WRITER, writer);
    },
  }),
  otherMethod: (writer) => native(WRITER, writer),
};

export const writerOf = (source: DataFrame): Value => native(WRITER, { source });
