import { testRule } from "./testing";

testRule("RewriteLateralSubquery", "joins on the correlated condition", {
  before: `
    LateralJoin Inner
    :- Relation t[a#1]
    +- Filter (c#2 = a#1)
       +- Relation u[c#2]`,
  after: `
    Project [a#1, c#2]
    +- Join Inner, (c#2 = a#1)
       :- Relation t[a#1]
       +- Relation u[c#2]`,
});

testRule("RewriteLateralSubquery", "needs no join for a subquery without a table", {
  before: `
    LateralJoin Inner
    :- Relation t[a#1]
    +- Project [(a#1 + 1) AS b#2]
       +- OneRowRelation`,
  after: `
    Project [a#1, b#2]
    +- Project [a#1, (a#1 + 1) AS b#2]
       +- Relation t[a#1]`,
});
