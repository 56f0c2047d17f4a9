export * from "./catalog";
export * from "./environment";
export * from "./settings";
export { normalName } from "./table-names";
export * from "./table-stats";
