export { coalescingTarget } from "./adaptive/coalescing";
export { canSplit } from "./adaptive/skew-obstacles";
export * from "./decisive-assumptions";
export { largestOf, medianOf } from "./loads";
export { broadcastCircumstances, TASK_SETTINGS } from "./observed-tasks";
export * from "./prediction";
export { simulate } from "./simulate";
export { mostHeldRows } from "./stage-prediction";
export * from "./straggler-limits";
