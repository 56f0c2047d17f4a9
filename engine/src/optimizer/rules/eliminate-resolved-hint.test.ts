import { testRule } from "./testing";

testRule("EliminateResolvedHint", "hands a hint to the join above it", {
  before: `
    Join Inner, (a#1 = c#2)
    :- Relation t[a#1]
    +- Filter (c#2 > 1)
       +- ResolvedHint (strategy=broadcast)
          +- Relation u[c#2]`,
  after: `
    Join Inner, (a#1 = c#2), rightHint=(strategy=broadcast)
    :- Relation t[a#1]
    +- Filter (c#2 > 1)
       +- Relation u[c#2]`,
});

testRule("EliminateResolvedHint", "loses a hint under a union", {
  before: `
    Join Inner, (a#1 = c#2)
    :- Relation t[a#1]
    +- Union [c#2]
       :- ResolvedHint (strategy=broadcast)
       :  +- Relation u[c#2]
       +- Relation v[d#3]`,
  after: `
    Join Inner, (a#1 = c#2)
    :- Relation t[a#1]
    +- Union [c#2]
       :- Relation u[c#2]
       +- Relation v[d#3]`,
});
