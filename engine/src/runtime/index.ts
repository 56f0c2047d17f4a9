export { canSplit } from "./adaptive/skew-obstacles";
export * from "./decisive-assumptions";
export { largestOf, medianOf } from "./loads";
export * from "./prediction";
export { simulate } from "./simulate";
export { mostHeldRows } from "./stage-prediction";
export * from "./straggler-limits";
