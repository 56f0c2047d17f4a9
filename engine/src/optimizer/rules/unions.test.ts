import { testRule } from "./testing";

testRule("PushProjectionThroughUnion", "computes a column in each branch", {
  before: `
    Project [(a#1 + 1) AS b#3]
    +- Union [a#1]
       :- Relation t[a#1]
       +- Relation u[c#2]`,
  after: `
    Union [b#3]
    :- Project [(a#1 + 1) AS b#4]
    :  +- Relation t[a#1]
    +- Project [(c#2 + 1) AS b#5]
       +- Relation u[c#2]`,
});

testRule("CombineUnions", "flattens nested unions", {
  before: `
    Union [a#1]
    :- Union [a#1]
    :  :- Relation t[a#1]
    :  +- Relation u[b#2]
    +- Relation v[c#3]`,
  after: `
    Union [a#1]
    :- Relation t[a#1]
    :- Relation u[b#2]
    +- Relation v[c#3]`,
});

testRule("RemoveNoopUnion", "reads a table once under a DISTINCT", {
  before: `
    Deduplicate [a#1]
    +- Union [a#1]
       :- Relation t[a#1]
       :- Relation u[b#2]
       +- Relation t[a#3]`,
  after: `
    Deduplicate [a#1]
    +- Union [a#1]
       :- Relation t[a#1]
       +- Relation u[b#2]`,
});
