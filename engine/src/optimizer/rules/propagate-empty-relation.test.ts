import { testRule } from "./testing";

testRule("PropagateEmptyRelation", "pads with NULLs in place of an outer join", {
  before: `
    Join LeftOuter, (a#1 = c#2)
    :- Relation t[a#1]
    +- Sort [c#2], true
       +- LocalRelation <empty>, [c#2]`,
  after: `
    Project [a#1, null AS c#2]
    +- Relation t[a#1]`,
});

testRule("PropagateEmptyRelation", "empties an inner join whose condition is false", {
  before: `
    Join Inner, false
    :- Relation t[a#1]
    +- Relation u[c#2]`,
  after: `
    LocalRelation <empty>, [a#1, c#2]`,
});

testRule("PropagateEmptyRelation", "stops at an aggregate without keys, which gives one row", {
  before: `
    Aggregate [], [count(1) AS n#2L]
    +- LocalRelation <empty>, [a#1]`,
  after: "unchanged",
});
