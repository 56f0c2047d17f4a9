import { testRule } from "./testing";

testRule("RewriteCorrelatedScalarSubquery", "joins the subquery's groups to the outer rows", {
  runFirst: ["PullupCorrelatedPredicates"],
  runLast: ["CollapseProject"],
  before: `
    Project [scalar-subquery#9 [a#1] AS top#5]
    :  +- Aggregate [], [max(d#3) AS m#4]
    :     +- Filter (c#2 = a#1)
    :        +- Relation u[c#2,d#3]
    +- Relation t[a#1]`,
  after: `
    Project [m#6 AS top#5]
    +- Join LeftOuter, (c#7 = a#1)
       :- Relation t[a#1]
       +- Aggregate [c#2], [max(d#3) AS m#6, c#2 AS c#7]
          +- Relation u[c#2,d#3]`,
});

testRule("RewriteCorrelatedScalarSubquery", "leaves a subquery that reads no outer column", {
  runFirst: ["PullupCorrelatedPredicates"],
  before: `
    Filter (a#1 > scalar-subquery#9 [])
    :  +- Aggregate [], [max(d#2) AS m#3]
    :     +- Relation u[d#2]
    +- Relation t[a#1]`,
  after: "unchanged",
});
