import { testRule } from "./testing";

testRule("PullupCorrelatedPredicates", "lifts a condition out, and gives the subquery its own ids", {
  before: `
    Filter exists#9 [a#1]
    :  +- Filter ((c#2 = a#1) AND (d#3 > 1))
    :     +- Relation u[c#2,d#3]
    +- Relation t[a#1]`,
  after: `
    Filter exists#9 [a#1 && (c#4 = a#1)]
    :  +- Project [c#2 AS c#4]
    :     +- Project [c#2]
    :        +- Filter (d#3 > 1)
    :           +- Relation u[c#2,d#3]
    +- Relation t[a#1]`,
});

testRule("PullupCorrelatedPredicates", "groups an aggregate by the correlated column", {
  before: `
    Filter (a#1 > scalar-subquery#9 [a#1])
    :  +- Aggregate [], [max(d#3) AS m#4]
    :     +- Filter (c#2 = a#1)
    :        +- Relation u[c#2,d#3]
    +- Relation t[a#1]`,
  after: `
    Filter (a#1 > scalar-subquery#9 [a#1 && (c#6 = a#1)])
    :  +- Project [m#4 AS m#5, c#2 AS c#6]
    :     +- Aggregate [c#2], [max(d#3) AS m#4, c#2]
    :        +- Relation u[c#2,d#3]
    +- Relation t[a#1]`,
});
