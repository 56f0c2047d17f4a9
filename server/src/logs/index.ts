export * from "./read-run";
