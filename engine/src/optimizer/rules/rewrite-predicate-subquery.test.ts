import { testRule } from "./testing";

testRule("RewritePredicateSubquery", "makes IN a semi join above the other tests", {
  runFirst: ["PullupCorrelatedPredicates"],
  runLast: ["CollapseProject"],
  before: `
    Filter (a#1 IN (list#9 []) AND (a#1 > 1))
    :  +- Relation u[c#2]
    +- Relation t[a#1]`,
  after: `
    Join LeftSemi, (a#1 = c#3)
    :- Filter (a#1 > 1)
    :  +- Relation t[a#1]
    +- Project [c#2 AS c#3]
       +- Relation u[c#2]`,
});

testRule("RewritePredicateSubquery", "makes IN under an OR an existence join", {
  runFirst: ["PullupCorrelatedPredicates"],
  runLast: ["CollapseProject"],
  before: `
    Filter (a#1 IN (list#9 []) OR (a#1 > 1))
    :  +- Relation u[c#2]
    +- Relation t[a#1]`,
  after: `
    Project [a#1]
    +- Filter (exists#4 OR (a#1 > 1))
       +- Join ExistenceJoin(exists#4), (a#1 = c#3)
          :- Relation t[a#1]
          +- Project [c#2 AS c#3]
             +- Relation u[c#2]`,
});

testRule("ExtractSingleColumnNullAwareAntiJoin", "marks the join of NOT IN", {
  before: `
    Join LeftAnti, ((a#1 = c#2) OR isnull((a#1 = c#2)))
    :- Relation t[a#1]
    +- Relation u[c#2]`,
  after: `
    Join LeftAnti, ((a#1 = c#2) OR isnull((a#1 = c#2))), nullAware
    :- Relation t[a#1]
    +- Relation u[c#2]`,
});

testRule("ExtractSingleColumnNullAwareAntiJoin", "can be switched off", {
  conf: { "spark.sql.optimizeNullAwareAntiJoin": "false" },
  before: `
    Join LeftAnti, ((a#1 = c#2) OR isnull((a#1 = c#2)))
    :- Relation t[a#1]
    +- Relation u[c#2]`,
  after: "unchanged",
});
