export * from "./check";
export { type Finding, SEVERITIES, type Severity } from "./finding";
export * from "./registry";
export type { Example, Rule } from "./rule";
