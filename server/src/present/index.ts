export * from "./join-view";
export * from "./markdown";
export * from "./names";
export * from "./terminal";
export * from "./text";

export { briefOf, joinLabel } from "./verdict";
