import { testRule } from "./testing";

testRule("ExtractPythonUDFs", "runs the plain tests and narrows the rows first", {
  before: `
    Project [a#1]
    +- Filter ((udf(a#1) = 1) AND (a#1 > 1))
       +- Relation t[a#1,b#2]`,
  after: `
    Project [a#1]
    +- Filter (udf(a#1) = 1)
       +- Project [a#1]
          +- Filter (a#1 > 1)
             +- Relation t[a#1,b#2]`,
});

testRule("ExtractPythonUDFsFromJoins", "computes a key on its own side", {
  before: `
    Join Inner, (udf(a#1) = c#2)
    :- Relation t[a#1]
    +- Relation u[c#2]`,
  after: `
    Project [a#1, c#2]
    +- Join Inner, (udf(a)#3 = c#2)
       :- Project [a#1, udf(a#1) AS udf(a)#3]
       :  +- Relation t[a#1]
       +- Relation u[c#2]`,
});
