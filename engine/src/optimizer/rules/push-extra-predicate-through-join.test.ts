import { testRule } from "./testing";

testRule("PushExtraPredicateThroughJoin", "filters each side by what an OR implies for it", {
  before: `
    Join Inner, (((a#1 = 1) AND (c#2 = 2)) OR ((a#1 = 3) AND (c#2 = 4)))
    :- Relation t[a#1]
    +- Relation u[c#2]`,
  after: `
    Join Inner, (((a#1 = 1) AND (c#2 = 2)) OR ((a#1 = 3) AND (c#2 = 4)))
    :- Filter ((a#1 = 1) OR (a#1 = 3))
    :  +- Relation t[a#1]
    +- Filter ((c#2 = 2) OR (c#2 = 4))
       +- Relation u[c#2]`,
});

testRule("PushExtraPredicateThroughJoin", "learns nothing from alternatives on different sides", {
  before: `
    Join Inner, ((a#1 = 1) OR (c#2 = 4))
    :- Relation t[a#1]
    +- Relation u[c#2]`,
  after: "unchanged",
});
