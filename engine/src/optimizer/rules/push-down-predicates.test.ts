import { testRule } from "./testing";

testRule("PushDownPredicates", "splits a filter between a join and its side", {
  before: `
    Filter ((a#1 = c#3) AND (b#2 > 1))
    +- Join Inner
       :- Relation t[a#1,b#2]
       +- Relation u[c#3]`,
  after: `
    Join Inner, (a#1 = c#3)
    :- Filter (b#2 > 1)
    :  +- Relation t[a#1,b#2]
    +- Relation u[c#3]`,
});

testRule("PushDownPredicates", "makes an outer join inner under a filter that drops its padding", {
  before: `
    Filter (c#2 > 1)
    +- Join LeftOuter, (a#1 = c#2)
       :- Relation t[a#1]
       +- Relation u[c#2]`,
  after: `
    Join Inner, (a#1 = c#2)
    :- Relation t[a#1]
    +- Filter (c#2 > 1)
       +- Relation u[c#2]`,
});

testRule("PushDownPredicates", "passes an aggregate with a test of its key only", {
  before: `
    Filter ((k#2 = 1) AND (n#3L > 1))
    +- Aggregate [a#1], [a#1 AS k#2, count(1) AS n#3L]
       +- Relation t[a#1]`,
  after: `
    Filter (n#3L > 1)
    +- Aggregate [a#1], [a#1 AS k#2, count(1) AS n#3L]
       +- Filter (a#1 = 1)
          +- Relation t[a#1]`,
});

testRule("PushDownPredicates", "does not pass a limit", {
  before: `
    Filter (a#1 = 1)
    +- GlobalLimit 10
       +- Relation t[a#1]`,
  after: "unchanged",
});

testRule("PushDownPredicatesUntilMerged", "stops where two filters merge", {
  before: `
    Filter (a#1 = 1)
    +- Filter (a#1 = c#2)
       +- Join Inner
          :- Relation t[a#1]
          +- Relation u[c#2]`,
  after: `
    Filter ((a#1 = c#2) AND (a#1 = 1))
    +- Join Inner
       :- Relation t[a#1]
       +- Relation u[c#2]`,
});

testRule("PushPredicateThroughJoin", "filters a subquery's side before its join", {
  before: `
    Join LeftSemi, ((a#1 = c#2) AND (c#2 > 1))
    :- Relation t[a#1]
    +- Relation u[c#2]`,
  after: `
    Join LeftSemi, (a#1 = c#2)
    :- Relation t[a#1]
    +- Filter (c#2 > 1)
       +- Relation u[c#2]`,
});

testRule("PushPredicateThroughJoin", "keeps the left rows of an anti join that fail the test", {
  before: `
    Join LeftAnti, ((a#1 = c#2) AND (a#1 > 1))
    :- Relation t[a#1]
    +- Relation u[c#2]`,
  after: "unchanged",
});
