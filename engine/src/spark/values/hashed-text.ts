import type { Scalar } from "./scalar";

/**
 * Free text of which only Spark's `hash()` is known. It is not blank, and Spark cannot read it as a number, a date, a
 * timestamp or a boolean.
 */
export type HashedText = { readonly hash: number };

/** A value that can be told from others: itself, or the hash that stands for it. */
export type KnownValue = Scalar | HashedText;

export const isHashedText = (value: unknown): value is HashedText =>
  typeof value === "object" && value !== null && "hash" in value;
