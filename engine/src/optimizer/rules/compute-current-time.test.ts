import { DATE } from "../../spark";
import { testRule } from "./testing";

const tables = [{ key: "t", measured: { date: "2026-06-01" }, columns: [{ name: "a", type: DATE }] }];

// Noon of 1 June 2026 is 1,780,315,200 seconds after 1970, and the day ends 43,199 later.
testRule("ComputeCurrentTime", "gives a condition the last second of today", {
  tables,
  before: `
    Filter (a#1 > unix_timestamp())
    +- Relation t[a#1]`,
  after: `
    Filter (a#1 > 1780358399)
    +- Relation t[a#1]`,
});

testRule("ComputeCurrentTime", "leaves the clock where nothing tells the day", {
  before: `
    Filter (a#1 > unix_timestamp())
    +- Relation t[a#1]`,
  after: "unchanged",
});
