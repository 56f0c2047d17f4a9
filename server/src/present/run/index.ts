export * from "./measured-view";
export { formatSeconds } from "./names";
