export * from "./failures";
export * from "./join-keys";
export * from "./symptoms";
