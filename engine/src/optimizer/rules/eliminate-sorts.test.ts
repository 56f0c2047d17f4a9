import { testRule } from "./testing";

testRule("EliminateSorts", "drops a sort under a join", {
  before: `
    Join Inner, (a#1 = c#3)
    :- Project [a#1]
    :  +- Sort [b#2], true
    :     +- Relation t[a#1,b#2]
    +- Relation u[c#3]`,
  after: `
    Join Inner, (a#1 = c#3)
    :- Project [a#1]
    :  +- Relation t[a#1,b#2]
    +- Relation u[c#3]`,
});

testRule("EliminateSorts", "keeps one whose order an aggregate sees", {
  before: `
    Aggregate [a#1], [first(b#2) AS f#3]
    +- Sort [b#2], true
       +- Relation t[a#1,b#2]`,
  after: "unchanged",
});
