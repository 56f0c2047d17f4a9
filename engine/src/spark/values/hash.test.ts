import { expect, test } from "vitest";
import { parseDataType } from "../parse-type";
import vectors from "./fixtures/hash-vectors.json";
import { partitionOf, sparkHash } from "./hash";

function typed(value, type) {
  if (value === null) return null;
  if (type.kind === "array") return value.map((item) => typed(item, type.element));
  if (type.kind === "struct") return value.map((item, index) => typed(item, type.fields[index].type));
  if (type.kind.endsWith("int")) return BigInt(value);
  return type.kind === "float" || type.kind === "double" ? Number(value) : value;
}

test("every value hashes as it did on Spark", () => {
  const hashed = vectors.map((row) => {
    const types = row.types.map(parseDataType);
    return {
      ...row,
      hash: sparkHash(
        row.values.map((value, index) => typed(value, types[index])),
        types,
      ),
    };
  });
  expect(hashed).toHaveLength(288);
  expect(hashed).toEqual(vectors);
});

test("a key's type decides its partition", () => {
  expect(partitionOf(sparkHash([17n], [{ kind: "int" }]), 200)).toBe(89);
  expect(partitionOf(sparkHash([17n], [{ kind: "bigint" }]), 200)).toBe(58);
  expect(sparkHash([17n], [{ kind: "unknown" }])).toBeUndefined();
});
