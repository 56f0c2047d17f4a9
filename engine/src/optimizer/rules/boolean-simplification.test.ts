import { testRule } from "./testing";

testRule("BooleanSimplification", "drops an alternative that contradicts itself", {
  before: `
    Filter (((a#1 < 4) AND (a#1 >= 4)) OR (b#2 = 1))
    +- Relation t[a#1,b#2]`,
  after: `
    Filter (b#2 = 1)
    +- Relation t[a#1,b#2]`,
});

testRule("BooleanSimplification", "leaves a column alone, where NULL differs from false", {
  before: `
    Project [((a#1 < 4) AND (a#1 >= 4)) AS x#2]
    +- Relation t[a#1]`,
  after: "unchanged",
});
