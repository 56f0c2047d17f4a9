import { testRule } from "./testing";

testRule("ConstantFolding", "works out what reads no column", {
  before: `
    Filter ((a#1 > (1 + 2)) AND (2 > 1))
    +- Relation t[a#1]`,
  after: `
    Filter (a#1 > 3)
    +- Relation t[a#1]`,
});

testRule("ConstantFolding", "finds the key that both alternatives share", {
  before: `
    Join Inner, (((a#1 = c#3) AND (b#2 = 1)) OR ((a#1 = c#3) AND (b#2 = 2)))
    :- Relation t[a#1,b#2]
    +- Relation u[c#3]`,
  after: `
    Join Inner, ((a#1 = c#3) AND ((b#2 = 1) OR (b#2 = 2)))
    :- Relation t[a#1,b#2]
    +- Relation u[c#3]`,
});
