import { testRule } from "./testing";

testRule("PruneFilters", "reads nothing for a filter that is false", {
  before: `
    Filter false
    +- Relation t[a#1]`,
  after: `
    LocalRelation <empty>, [a#1]`,
});

testRule("PruneFilters", "drops a test that the input has passed", {
  before: `
    Filter ((a#1 > 5) AND (b#2 = 1))
    +- GlobalLimit 10
       +- Filter (a#1 > 5)
          +- Relation t[a#1,b#2]`,
  after: `
    Filter (b#2 = 1)
    +- GlobalLimit 10
       +- Filter (a#1 > 5)
          +- Relation t[a#1,b#2]`,
});
