export * from "./catalog";
export * from "./environment";
export { tableFormat } from "./table-formats";
export { normalName } from "./table-names";
export type { SourceSize, TableSource } from "./table-source";
export * from "./table-stats";
