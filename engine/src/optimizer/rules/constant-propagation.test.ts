import { testRule } from "./testing";

testRule("ConstantPropagation", "puts the constant in another equality", {
  before: `
    Filter ((k#1 = 1) AND (k#1 = v#2))
    +- Relation t[k#1,v#2]`,
  after: `
    Filter ((k#1 = 1) AND (1 = v#2))
    +- Relation t[k#1,v#2]`,
});

testRule("ConstantPropagation", "reaches an inequality on Spark 4", {
  version: "4.0",
  before: `
    Filter ((k#1 = 1) AND (k#1 < v#2))
    +- Relation t[k#1,v#2]`,
  after: `
    Filter ((k#1 = 1) AND (1 < v#2))
    +- Relation t[k#1,v#2]`,
});

testRule("ConstantPropagation", "reaches no inequality on Spark 3.5", {
  version: "3.5",
  before: `
    Filter ((k#1 = 1) AND (k#1 < v#2))
    +- Relation t[k#1,v#2]`,
  after: "unchanged",
});
