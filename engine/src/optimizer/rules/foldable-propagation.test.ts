import { testRule } from "./testing";

testRule("FoldablePropagation", "puts a constant in place of a join's key", {
  before: `
    Join Inner, (a#1 = tag#2)
    :- Relation t[a#1]
    +- Project [7 AS tag#2]
       +- Relation u[c#3]`,
  after: `
    Join Inner, (a#1 = 7)
    :- Relation t[a#1]
    +- Project [7 AS tag#2]
       +- Relation u[c#3]`,
});

testRule("FoldablePropagation", "stops at a side that an outer join pads", {
  before: `
    Filter isnull(tag#2)
    +- Join LeftOuter, (a#1 = c#3)
       :- Relation t[a#1]
       +- Project [c#3, 7 AS tag#2]
          +- Relation u[c#3]`,
  after: "unchanged",
});

testRule("FoldablePropagation", "stops at a deduplication where the constant is no key", {
  before: `
    Filter (tag#2 = a#1)
    +- Deduplicate [a#1]
       +- Project [a#1, 7 AS tag#2]
          +- Relation t[a#1]`,
  after: `
    Filter (tag#2 = a#1)
    +- Project [a#1, 7 AS tag#2]
       +- Deduplicate [a#1]
          +- Project [a#1]
             +- Project [a#1, 7 AS tag#2]
                +- Relation t[a#1]`,
});
