export * from "./catalog";
export * from "./environment";
export { tableFormat } from "./table-formats";
export { couldBe, namespaceAfter, normalName, oneNameEach, qualifiedName, tableId } from "./table-names";
export type { SourceSize, Splits, TableSource } from "./table-source";
export * from "./table-stats";
export * from "./today";
