import { testRule } from "./testing";

testRule("ColumnPruning", "narrows a join's side, above its filter", {
  before: `
    Project [a#1]
    +- Join Inner, (a#1 = c#3)
       :- Filter (b#2 > 1)
       :  +- Relation t[a#1,b#2]
       +- Relation u[c#3]`,
  after: `
    Project [a#1]
    +- Join Inner, (a#1 = c#3)
       :- Project [a#1]
       :  +- Filter (b#2 > 1)
       :     +- Relation t[a#1,b#2]
       +- Relation u[c#3]`,
});

testRule("ColumnPruning", "removes a window that nothing reads", {
  before: `
    Project [a#1]
    +- Window [rank() AS r#3], [a#1], [b#2]
       +- Relation t[a#1,b#2]`,
  after: `
    Project [a#1]
    +- Relation t[a#1,b#2]`,
});

testRule("ColumnPruning", "takes a field out of its struct before a join", {
  before: `
    Project [s#2.x AS y#4]
    +- Join Inner, (a#1 = c#3)
       :- Relation t[a#1,s#2], s#2: struct<x:int,z:int>
       +- Relation u[c#3]`,
  after: `
    Project [x#5 AS y#4]
    +- Join Inner, (a#1 = c#3)
       :- Project [a#1, s#2.x AS x#5]
       :  +- Relation t[a#1,s#2], s#2: struct<x:int,z:int>
       +- Relation u[c#3]`,
});

testRule("ColumnPruning", "does not reach into a cache", {
  before: `
    Project [a#1]
    +- InMemoryRelation
       +- Project [a#1, (a#1 + 1) AS b#2]
          +- Relation t[a#1]`,
  after: "unchanged",
});
