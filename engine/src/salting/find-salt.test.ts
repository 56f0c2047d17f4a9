// The table at the top of `find-salt.ts`.
import { expect, test } from "vitest";
import { predict } from "../runtime/testing";
import { findSalt, saltFault } from ".";

test.each([
  ["floor(rand() * 8)", "random", 0, 7, undefined],
  ["ceil(rand() * 8)", "random", 1, 8, { kind: "values-differ", lost: 1 / 8 }],
  ["hash(id) % 8", "derived", -7, 7, { kind: "values-differ", lost: 7 / 15 }],
  ["pmod(hash(k), 8)", "derived", 0, 7, { kind: "spreads-nothing", cause: "key" }],
])("%s against copies from 0 to 7", async (picked, varies, min, max, fault) => {
  const { join } = await predict(`SELECT e.id, c.name FROM (SELECT *, ${picked} salt FROM events) e
    JOIN (SELECT *, explode(sequence(0, 7)) salt FROM customers) c ON e.k = c.k AND e.salt = c.salt`);
  const salt = findSalt(join.root.plan, join.written);
  expect(salt.left.cases).toMatchObject([{ varies, values: { min, max } }]);
  expect(saltFault(salt, "inner")).toEqual(fault && expect.objectContaining(fault));
});
