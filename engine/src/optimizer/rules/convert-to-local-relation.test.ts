import { testRule } from "./testing";

testRule("ConvertToLocalRelation", "runs a projection and a filter on the rows", {
  rows: [[1], [2], [3]],
  before: `
    Filter (b#2 > 10)
    +- Project [(a#1 * 10) AS b#2]
       +- LocalRelation [a#1], rowCount=3`,
  after: `
    LocalRelation [b#2], rowCount=2`,
});

testRule("ConvertToLocalRelation", "cannot run a Python UDF", {
  rows: [[1], [2], [3]],
  before: `
    Filter (udf(a#1) > 1)
    +- LocalRelation [a#1], rowCount=3`,
  after: "unchanged",
});
