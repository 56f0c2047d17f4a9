export * from "./catalog";
export * from "./derived-table";
export * from "./environment";
export * from "./grown-table";
export * from "./histogram";
export * from "./observations";
export { tableFormat } from "./table-formats";
export {
  couldBe,
  GLOBAL_TEMP,
  isGlobalView,
  namespaceAfter,
  normalName,
  oneNameEach,
  partitionsOf,
  qualifiedName,
  tableId,
} from "./table-names";
export type { FileGroup, SourceSize, Splits, TableSource } from "./table-source";
export * from "./table-stats";
export * from "./today";
