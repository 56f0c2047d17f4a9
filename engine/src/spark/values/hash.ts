import { type DataType, STRING } from "../data-type";
import { MICROS_PER_DAY, microsOf } from "./datetime";
import { unscaled } from "./decimal";
import { isHashedText, type KnownValue } from "./hashed-text";
import type { Scalar } from "./scalar";

/** Every JavaScript runtime has it, but the language's own types do not. */
declare const TextEncoder: new () => { encode(text: string): Uint8Array };

/** An array or a struct is the list of its elements. */
export type Hashable = KnownValue | readonly Hashable[];

const SEED = 42;

/** A NULL leaves the seed as it is. */
export const HASH_OF_NULLS = SEED;

const MAX_LONG_DIGITS = 18;
const utf8 = new TextEncoder();
const bits = new DataView(new ArrayBuffer(8));

const rotate = (word: number, by: number): number => (word << by) | (word >>> (32 - by));

function mix(state: number, block: number): number {
  const scrambled = Math.imul(rotate(Math.imul(block, 0xcc9e2d51), 15), 0x1b873593);
  return (Math.imul(rotate(state ^ scrambled, 13), 5) + 0xe6546b64) | 0;
}

function finish(state: number, length: number): number {
  let hash = state ^ length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

const hashInt = (value: number, seed: number): number => finish(mix(seed, value), 4);

/** Hashes the eight bytes that were last put into `bits`. */
const hashBits = (seed: number): number => finish(mix(mix(seed, bits.getInt32(4)), bits.getInt32(0)), 8);

function hashLong(value: bigint, seed: number): number {
  bits.setBigInt64(0, value);
  return hashBits(seed);
}

/** Unlike standard Murmur3, Spark mixes in each leftover byte as a signed block of its own. */
function hashBytes(bytes: Uint8Array, seed: number): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const aligned = bytes.length - (bytes.length % 4);
  let state = seed;
  for (let offset = 0; offset < aligned; offset += 4) state = mix(state, view.getInt32(offset, true));
  for (let offset = aligned; offset < bytes.length; offset++) state = mix(state, view.getInt8(offset));
  return finish(state, bytes.length);
}

const hexBytes = (hex: string): Uint8Array =>
  Uint8Array.from(hex.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));

function shortestTwosComplement(value: bigint): Uint8Array {
  let width = 8;
  while (BigInt.asIntN(width, value) !== value) width += 8;
  return hexBytes(
    BigInt.asUintN(width, value)
      .toString(16)
      .padStart(width / 4, "0"),
  );
}

function hashScalar(value: Exclude<Scalar, null>, type: DataType, seed: number): number | undefined {
  switch (type.kind) {
    case "boolean":
    case "tinyint":
    case "smallint":
    case "int":
      return hashInt(Number(value), seed);
    case "bigint":
      return typeof value === "bigint" ? hashLong(value, seed) : undefined;
    case "float":
      // Adding 0 turns -0 into 0.
      bits.setFloat32(0, Number(value) + 0);
      return hashInt(Number.isNaN(value) ? 0x7fc00000 : bits.getInt32(0), seed);
    case "double":
      bits.setFloat64(0, Number(value) + 0);
      return Number.isNaN(value) ? hashLong(0x7ff8000000000000n, seed) : hashBits(seed);
    case "date":
    case "timestamp":
    case "timestamp_ntz": {
      const micros = microsOf(String(value));
      if (micros === undefined) return undefined;
      return type.kind === "date" ? hashInt(Number(micros / MICROS_PER_DAY), seed) : hashLong(micros, seed);
    }
    case "decimal": {
      const digits = unscaled(String(value), type.scale);
      if (digits === undefined) return undefined;
      return type.precision <= MAX_LONG_DIGITS
        ? hashLong(digits, seed)
        : hashBytes(shortestTwosComplement(digits), seed);
    }
    case "string":
      return type.collation ? undefined : hashBytes(utf8.encode(String(value)), seed);
    case "binary":
      return hashBytes(hexBytes(String(value)), seed);
    default:
      return undefined;
  }
}

function hashValue(value: Hashable, type: DataType, seed: number): number | undefined {
  if (value === null) return seed;
  if (typeof value !== "object") return hashScalar(value, type, seed);
  // Each column's hash seeds the next, so a recorded hash only holds where the text comes first.
  if (isHashedText(value)) return seed === SEED && type.kind === "string" && !type.collation ? value.hash : undefined;
  if (type.kind === "array")
    return sparkHash(
      value,
      value.map(() => type.element),
      seed,
    );
  return type.kind === "struct"
    ? sparkHash(
        value,
        type.fields.map((field) => field.type),
        seed,
      )
    : undefined;
}

/** Spark's `hash()`, by which it places rows in partitions. Gives nothing where a type is not known. */
export function sparkHash(values: readonly Hashable[], types: readonly DataType[], seed = SEED): number | undefined {
  let hash: number | undefined = seed;
  for (const [index, type] of types.entries())
    if (hash !== undefined) hash = hashValue(values[index] ?? null, type, hash);
  return hash;
}

/** The hash of text, whether it is spelt out or not. Nothing for any other value. */
export const textHash = (value: KnownValue | undefined): number | undefined =>
  typeof value === "string" || isHashedText(value) ? sparkHash([value], [STRING]) : undefined;

/** Hashed text is taken to equal any text that has its hash. */
export const sameValue = (a: KnownValue | undefined, b: KnownValue | undefined): boolean =>
  isHashedText(a) || isHashedText(b) ? textHash(a) === textHash(b) : a === b;

export const partitionOf = (hash: number, partitions: number): number =>
  ((hash % partitions) + partitions) % partitions;
