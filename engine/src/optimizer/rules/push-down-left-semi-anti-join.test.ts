import { testRule } from "./testing";

testRule("PushDownLeftSemiAntiJoin", "moves onto the input of a join that it reads", {
  before: `
    Join LeftAnti, (b#2 = c#3)
    :- Join Inner, (a#1 = b#2)
    :  :- Relation t[a#1]
    :  +- Relation u[b#2]
    +- Relation v[c#3]`,
  after: `
    Join Inner, (a#1 = b#2)
    :- Relation t[a#1]
    +- Join LeftAnti, (b#2 = c#3)
       :- Relation u[b#2]
       +- Relation v[c#3]`,
});

testRule("PushDownLeftSemiAntiJoin", "passes an aggregate if it can broadcast", {
  tables: [{ key: "u", bytes: 1000n }],
  before: `
    Join LeftSemi, (a#1 = c#3)
    :- Aggregate [a#1], [a#1, count(1) AS n#2L]
    :  +- Relation t[a#1]
    +- Relation u[c#3]`,
  after: `
    Aggregate [a#1], [a#1, count(1) AS n#2L]
    +- Join LeftSemi, (a#1 = c#3)
       :- Relation t[a#1]
       +- Relation u[c#3]`,
});

testRule("PushDownLeftSemiAntiJoin", "stays above an aggregate otherwise", {
  tables: [{ key: "u", bytes: 1_000_000_000n }],
  before: `
    Join LeftSemi, (a#1 = c#3)
    :- Aggregate [a#1], [a#1, count(1) AS n#2L]
    :  +- Relation t[a#1]
    +- Relation u[c#3]`,
  after: "unchanged",
});
