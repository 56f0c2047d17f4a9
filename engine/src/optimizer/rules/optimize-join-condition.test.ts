import { testRule } from "./testing";

testRule("OptimizeJoinCondition", "reads a null-safe equality that is spelled out", {
  before: `
    Join Inner, ((a#1 = b#2) OR (isnull(a#1) AND isnull(b#2)))
    :- Relation t[a#1]
    +- Relation u[b#2]`,
  after: `
    Join Inner, (a#1 <=> b#2)
    :- Relation t[a#1]
    +- Relation u[b#2]`,
});

testRule("OptimizeJoinCondition", "leaves one where either NULL matches", {
  before: `
    Join Inner, ((a#1 = b#2) OR (isnull(a#1) OR isnull(b#2)))
    :- Relation t[a#1]
    +- Relation u[b#2]`,
  after: "unchanged",
});
