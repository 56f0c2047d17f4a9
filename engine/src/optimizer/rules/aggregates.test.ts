import { testRule } from "./testing";

testRule("RemoveRedundantAggregates", "drops a grouping whose reader ignores repeated rows", {
  before: `
    Aggregate [a#1], [a#1, max(b#2) AS m#3]
    +- Aggregate [a#1, b#2], [a#1, b#2]
       +- Relation t[a#1,b#2,c#4]`,
  after: `
    Aggregate [a#1], [a#1, max(b#2) AS m#3]
    +- Project [a#1, b#2]
       +- Relation t[a#1,b#2,c#4]`,
});

testRule("RemoveRedundantAggregates", "keeps one under a count, which would see the repeats", {
  before: `
    Aggregate [a#1], [a#1, count(b#2) AS n#3L]
    +- Aggregate [a#1, b#2], [a#1, b#2]
       +- Relation t[a#1,b#2]`,
  after: "unchanged",
});

testRule("RemoveRedundantAggregates", "drops a deduplication of rows that are unique already", {
  before: `
    Deduplicate [a#1, n#2L]
    +- Aggregate [a#1], [a#1, count(1) AS n#2L]
       +- Relation t[a#1]`,
  after: `
    Project [a#1, n#2L]
    +- Aggregate [a#1], [a#1, count(1) AS n#2L]
       +- Relation t[a#1]`,
});

testRule("RemoveLiteralFromGroupExpressions", "drops constant and repeated keys", {
  before: `
    Aggregate [a#1, (1 + 2), a#1], [a#1]
    +- Relation t[a#1]`,
  after: `
    Aggregate [a#1], [a#1]
    +- Relation t[a#1]`,
});

testRule("RemoveLiteralFromGroupExpressions", "keeps a last key, without which no rows would give one", {
  before: `
    Aggregate [1], [count(1) AS n#1L]
    +- Relation t[a#2]`,
  after: "unchanged",
});

testRule("PullOutGroupingExpressions", "computes a key beneath the aggregate", {
  before: `
    Aggregate [abs(a#1)], [abs(a#1) AS k#2, sum(abs(a#1)) AS s#3]
    +- Relation t[a#1]`,
  after: `
    Aggregate [abs(a)#4], [abs(a)#4 AS k#2, sum(abs(a#1)) AS s#3]
    +- Project [a#1, abs(a#1) AS abs(a)#4]
       +- Relation t[a#1]`,
});
