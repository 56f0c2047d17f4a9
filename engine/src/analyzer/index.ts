export type { Merge } from "./build";
export * as build from "./build";
export { type CollectedRow, collectedEnds } from "./collected-ends";
export { isDerivable, mayBeOneTable, type OtherFiles, type WrittenElsewhere } from "./derived-reads";
export type { Frame } from "./frame";
export { HINT_NAMES, hintStrategy } from "./hints";
export { parseJoinType } from "./joins";
export { buildProgram, rootOf } from "./program";
export type { Session } from "./session";
export * from "./typing/coercion";
export { isBuiltIn } from "./typing/function-types";
export * from "./typing/null-handling";
export * from "./typing/typed-call";
export {
  type HintParameter,
  type JoinOn,
  type JoinOptions,
  type OpaqueOptions,
  type Query,
  type ReadOptions,
  type UnresolvedExpr,
  unknownExpr,
  unresolvedAlias,
  unresolvedAttribute,
  unresolvedFunction,
} from "./unresolved";
export { declaredAs, fingerprintOf } from "./written-tables";
