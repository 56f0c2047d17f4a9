export * from "./credentials";
export * from "./lists";
export * from "./memo";
export * from "./missing";
export * from "./origin";
export * from "./phrase";
export * from "./quantities";
export * from "./spelling";
