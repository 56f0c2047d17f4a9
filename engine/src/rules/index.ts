export * from "./check";
export { type Finding, type RuleId, SEVERITIES, type Severity } from "./finding";
export * from "./registry";
export type { Example, Rule } from "./rule";
