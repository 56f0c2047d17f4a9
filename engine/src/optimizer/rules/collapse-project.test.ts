import { testRule } from "./testing";

testRule("CollapseProject", "merges two projections", {
  before: `
    Project [(b#2 + 1) AS c#3]
    +- Project [(a#1 * 2) AS b#2]
       +- Relation t[a#1]`,
  after: `
    Project [((a#1 * 2) + 1) AS c#3]
    +- Relation t[a#1]`,
});

testRule("CollapseProject", "does not compute a column twice", {
  before: `
    Project [(b#2 + b#2) AS c#3]
    +- Project [(a#1 * 2) AS b#2]
       +- Relation t[a#1]`,
  after: "unchanged",
});

testRule("MergeProjectIntoAggregate", "names the columns in the aggregate", {
  before: `
    Project [k#1, n#2L AS total#3L]
    +- Aggregate [k#1], [k#1, count(1) AS n#2L]
       +- Relation t[k#1]`,
  after: `
    Aggregate [k#1], [k#1, count(1) AS total#3L]
    +- Relation t[k#1]`,
});

testRule("RemoveNoopOperators", "removes a projection of all the columns", {
  before: `
    Project [a#1, b#2]
    +- Relation t[a#1,b#2]`,
  after: `
    Relation t[a#1,b#2]`,
});

testRule("RemoveNoopOperators", "keeps one that changes their order", {
  before: `
    Project [b#2, a#1]
    +- Relation t[a#1,b#2]`,
  after: "unchanged",
});
