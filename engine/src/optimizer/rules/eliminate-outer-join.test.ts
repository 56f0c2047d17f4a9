import { testRule } from "./testing";

testRule("EliminateOuterJoin", "removes a join whose repeated rows a grouping ignores", {
  before: `
    Aggregate [a#1], [a#1]
    +- Join LeftOuter, (a#1 = c#2)
       :- Relation t[a#1]
       +- Relation u[c#2]`,
  after: `
    Aggregate [a#1], [a#1]
    +- Relation t[a#1]`,
});

testRule("EliminateOuterJoin", "removes a join to a side that is unique on the key", {
  before: `
    Project [a#1]
    +- Join LeftOuter, (a#1 = c#2)
       :- Relation t[a#1]
       +- Aggregate [c#2], [c#2]
          +- Relation u[c#2]`,
  after: `
    Project [a#1]
    +- Relation t[a#1]`,
});

testRule("EliminateOuterJoin", "keeps a join that may repeat rows", {
  before: `
    Project [a#1]
    +- Join LeftOuter, (a#1 = c#2)
       :- Relation t[a#1]
       +- Relation u[c#2]`,
  after: "unchanged",
});
