export * from "./prediction";
export { canBuild } from "./selection";
export { simulate } from "./simulate";
