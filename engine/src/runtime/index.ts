export * from "./prediction";
export { simulate } from "./simulate";
