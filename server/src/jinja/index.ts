export { allOf } from "./assumptions";
export * from "./dbt-facts";
export { holdsQuery, type Output, Renderer, type Rendering } from "./renderer";
export { RELATION_MARK, SqlGlobals, withoutHolder } from "./sql-globals";
export { hasTags, type Node, parseTemplate, type Template } from "./template";
export { HostObject, isOpen, objectOf, textOf, type Value } from "./values";
