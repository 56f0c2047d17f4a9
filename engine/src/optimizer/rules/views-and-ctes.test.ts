import { testRule } from "./testing";

testRule("EliminateView", "casts each column of a SQL view to its own type", {
  before: `
    View v
    +- Project [a#1 AS a#2]
       +- Relation t[a#1]`,
  after: `
    View v
    +- Project [cast(a#1 as int) AS a#2]
       +- Relation t[a#1]`,
});

testRule("EliminateSubqueryAliases", "removes aliases, in subqueries too", {
  before: `
    Filter exists#9 []
    :  +- SubqueryAlias y
    :     +- Relation u[c#2]
    +- SubqueryAlias x
       +- Relation t[a#1]`,
  after: `
    Filter exists#9 []
    :  +- Relation u[c#2]
    +- Relation t[a#1]`,
});

testRule("OptimizeCachedPlans", "runs the other rules inside a cache", {
  runLast: ["ConstantFolding"],
  before: `
    InMemoryRelation
    +- Filter (a#1 > (1 + 2))
       +- Relation t[a#1]`,
  after: `
    InMemoryRelation
    +- Filter (a#1 > 3)
       +- Relation t[a#1]`,
});

testRule("InlineCTE", "computes a random CTE once for its two uses", {
  before: `
    Union [r#2]
    :- CTERelationRef c
    :  +- Project [r#1 AS r#2]
    :     +- Project [rand() AS r#1]
    :        +- OneRowRelation
    +- CTERelationRef c
       +- Project [r#1 AS r#3]
          +- Project [rand() AS r#1]
             +- OneRowRelation`,
  after: `
    Union [r#2]
    :- CTERelationRef c
    :  +- Project [r#1 AS r#2]
    :     +- CTERelationDef
    :        +- Project [rand() AS r#1]
    :           +- OneRowRelation
    +- CTERelationRef c
       +- Project [r#1 AS r#3]
          +- CTERelationDef
             +- Project [rand() AS r#1]
                +- OneRowRelation`,
});

testRule("InlineCTE", "leaves a random CTE with one use inlined", {
  before: `
    CTERelationRef c
    +- Project [r#1 AS r#2]
       +- Project [rand() AS r#1]
          +- OneRowRelation`,
  after: "unchanged",
});

testRule("PushdownPredicatesAndPruneColumnsForCTEDef", "keeps the columns that either use reads", {
  before: `
    Union [x#4]
    :- Project [a#1 AS x#4]
    :  +- CTERelationDef
    :     +- Relation t[a#1,b#2,c#3]
    +- Project [b#2 AS y#5]
       +- CTERelationDef
          +- Relation t[a#1,b#2,c#3]`,
  after: `
    Union [x#4]
    :- Project [a#1 AS x#4]
    :  +- CTERelationDef
    :     +- Project [a#1, b#2]
    :        +- Relation t[a#1,b#2,c#3]
    +- Project [b#2 AS y#5]
       +- CTERelationDef
          +- Project [a#1, b#2]
             +- Relation t[a#1,b#2,c#3]`,
});

testRule("ReplaceCTERefWithRepartition", "makes a shared CTE a shuffle", {
  before: `
    CTERelationDef
    +- Relation t[a#1]`,
  after: `
    Repartition true
    +- Relation t[a#1]`,
});
