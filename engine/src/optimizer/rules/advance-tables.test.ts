import { INT } from "../../spark";
import { testRule } from "./testing";

const tables = [{ key: "t", columns: [{ name: "day", type: INT, min: 20260101n, max: 20260601n }] }];

testRule("AdvanceTables", "moves a table on to the day that is asked for", {
  tables,
  before: `
    Filter (day#1 = 20260701)
    +- Relation t[day#1]`,
  after: `
    Filter (advanced(day#1, 30) = 20260701)
    +- Relation t[day#1]`,
});

testRule("AdvanceTables", "leaves a table that holds the day", {
  tables,
  before: `
    Filter (day#1 = 20260501)
    +- Relation t[day#1]`,
  after: "unchanged",
});
