import { testRule } from "./testing";

testRule("ReorderJoin", "takes first the table that has a condition", {
  before: `
    Filter ((a#1 = c#3) AND (b#2 = c#3))
    +- Join Inner
       :- Join Inner
       :  :- Relation t[a#1]
       :  +- Relation u[b#2]
       +- Relation v[c#3]`,
  after: `
    Project [a#1, b#2, c#3]
    +- Join Inner, (b#2 = c#3)
       :- Join Inner, (a#1 = c#3)
       :  :- Relation t[a#1]
       :  +- Relation v[c#3]
       +- Relation u[b#2]`,
});

testRule("ReorderJoin", "leaves a join with a hint in its place", {
  before: `
    Filter ((a#1 = c#3) AND (b#2 = c#3))
    +- Join Inner, rightHint=(strategy=broadcast)
       :- Join Inner
       :  :- Relation t[a#1]
       :  +- Relation u[b#2]
       +- Relation v[c#3]`,
  after: "unchanged",
});
