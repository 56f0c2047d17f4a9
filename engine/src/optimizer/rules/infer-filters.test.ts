import { testRule } from "./testing";

testRule("InferFiltersFromConstraints", "drops NULL keys, and copies a filter on the key", {
  before: `
    Join Inner, (a#1 = c#2)
    :- Filter (a#1 > 5)
    :  +- Relation t[a#1]
    +- Relation u[c#2]`,
  after: `
    Join Inner, (a#1 = c#2)
    :- Filter (a#1 > 5)
    :  +- Relation t[a#1]
    +- Filter (isnotnull(c#2) AND (c#2 > 5))
       +- Relation u[c#2]`,
});

testRule("InferFiltersFromConstraints", "leaves a preserved side alone", {
  before: `
    Join LeftOuter, (a#1 = c#2)
    :- Relation t[a#1]
    +- Relation u[c#2]`,
  after: `
    Join LeftOuter, (a#1 = c#2)
    :- Relation t[a#1]
    +- Filter isnotnull(c#2)
       +- Relation u[c#2]`,
});

testRule("InferFiltersFromConstraints", "can be switched off", {
  conf: { "spark.sql.constraintPropagation.enabled": "false" },
  before: `
    Join Inner, (a#1 = c#2)
    :- Relation t[a#1]
    +- Relation u[c#2]`,
  after: "unchanged",
});

testRule("InferFiltersFromGenerate", "drops NULL arrays", {
  before: `
    Generate explode(xs#1), false, [x#2]
    +- Relation t[xs#1], xs#1: array<int>`,
  after: `
    Generate explode(xs#1), false, [x#2]
    +- Filter isnotnull(xs#1)
       +- Relation t[xs#1], xs#1: array<int>`,
});

testRule("InferFiltersFromGenerate", "keeps them for an outer generator", {
  before: `
    Generate explode(xs#1), true, [x#2]
    +- Relation t[xs#1], xs#1: array<int>`,
  after: "unchanged",
});
