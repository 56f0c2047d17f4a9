import { build, type Frame, type UnresolvedExpr } from "@joinlens/engine/analyzer";
import type { Origin } from "@joinlens/engine/base";
import { isGeneratorCall } from "@joinlens/engine/logical";
import { UNKNOWN } from "@joinlens/engine/spark";
import { allOf } from "../../jinja";
import type { Alias, Call, Expression } from "../syntax/nodes";
import { descendantsOf } from "../syntax/walk";
import { exprOf, exprsOf } from "./expressions";
import { lowerQuery } from "./queries";
import type { Scope } from "./scope";
import { assumedIn, constantText, filledName } from "./variables";

export const isGenerator = ({ name }: Call): boolean =>
  isGeneratorCall({ kind: "call", name, args: [], type: UNKNOWN });

/** The value of a constant such as `16` or `4 * 4`. */
export function integerOf(scope: Scope, expr: UnresolvedExpr, origin: Origin): bigint | undefined {
  const value = build.constantValue(scope.session, expr, origin);
  return typeof value === "bigint" ? value : undefined;
}

function lowerRange(scope: Scope, call: Call, origin: Origin): Frame {
  const values = exprsOf(scope, call.args).map((expr) => integerOf(scope, expr, origin));
  const [start, end, step = 1n, partitions] = values.length === 1 ? [0n, ...values] : values;
  const isKnown = start !== undefined && end !== undefined && !values.slice(0, 3).includes(undefined) && step !== 0n;
  const count = partitions === undefined ? undefined : Number(partitions);
  return build.range(scope.session, isKnown ? { start, end, step } : undefined, count, origin);
}

function readFiles(scope: Scope, { name, args }: Call, path: Expression, origin: Origin): Frame {
  const streaming = name === "cloud_files";
  const named = args.find((arg) => arg.kind === "aliased" && arg.names[0]?.toLowerCase() === "format");
  const written = named?.kind === "aliased" ? named.inner : streaming ? args[1] : undefined;
  const format = written && filledName(scope, constantText(scope, written)).text.toLowerCase();
  const { text, assumption } = filledName(scope, constantText(scope, path));
  return build.read(
    scope.session,
    text,
    format === "jdbc" ? "jdbc" : "path",
    { format, streaming, assumption: allOf([assumption, ...assumedIn(scope, path)]) },
    origin,
  );
}

/** A function in `FROM`. `input` is what a lateral generator reads. */
export function lowerFunction(
  scope: Scope,
  call: Call,
  origin: Origin,
  lateral?: { input: Frame; alias?: Alias; outer: boolean },
): Frame {
  if (isGenerator(call)) {
    const options = { names: lateral?.alias?.columns, qualifier: lateral?.alias?.name, outer: lateral?.outer };
    return build.lateralView(
      lateral?.input ?? build.oneRow(scope.session, origin),
      exprOf(scope, call),
      options,
      origin,
    );
  }
  const [first] = call.args;
  if (call.name === "range" && first) return lowerRange(scope, call, origin);
  if ((call.name === "read_files" || call.name === "cloud_files") && first)
    return readFiles(scope, call, first, origin);
  const queries = descendantsOf(call.args, (node) => node.kind !== "query").filter((node) => node.kind === "query");
  return build.opaque(
    scope.session,
    { label: call.name, inputs: queries.map((query) => lowerQuery(scope, query)) },
    origin,
  );
}
