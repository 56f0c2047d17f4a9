export * from "./joins";
export * from "./plan";
export * from "./run";
export * from "./walk";
