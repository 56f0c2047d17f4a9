import { testRule } from "./testing";

testRule("ReplaceSetOperations", "makes INTERSECT a semi join", {
  before: `
    Intersect
    :- Relation t[a#1]
    +- Relation u[c#2]`,
  after: `
    Deduplicate [a#1]
    +- Join LeftSemi, (a#1 <=> c#2)
       :- Relation t[a#1]
       +- Relation u[c#2]`,
});

testRule("ReplaceSetOperations", "makes EXCEPT of one table a filter", {
  before: `
    Except
    :- Relation t[a#1]
    +- Filter (a#2 > 5)
       +- Relation t[a#2]`,
  after: `
    Deduplicate [a#1]
    +- Filter NOT coalesce((a#1 > 5), false)
       +- Relation t[a#1]`,
});
