export { runSql, sqlExpr } from "./front-end";
export type { SqlOptions } from "./options";
export { nameParts as parseName } from "./syntax/name-parts";
