export * from "./catalog";
export * from "./environment";
export { normalName } from "./table-names";
export * from "./table-stats";
