export * from "./broadcasts";
export * from "./conditions";
export * from "./figures";
export * from "./join-keys";
export * from "./partial-key";
export * from "./salts";
export * from "./stragglers";
export * from "./trouble";
