export type { DerivedTable } from "../cardinality/derived-data";
export * from "./column-lineage";
export { deriveTable, queryOf } from "./derive-table";
export * from "./read-table";
