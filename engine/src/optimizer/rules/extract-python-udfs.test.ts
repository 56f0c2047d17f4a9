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

testRule("EvaluatePythonUDFs", "sends Python only the columns that are read", {
  before: `
    Project [(udf(a#1) + 1) AS c#3]
    +- Relation t[a#1,b#2]`,
  after: `
    Project [(udf(a)#4 + 1) AS c#3]
    +- BatchEvalPython [udf(a#1)], [udf(a)#4]
       +- Project [a#1]
          +- Relation t[a#1,b#2]`,
});

testRule("EvaluatePythonUDFs", "keeps a filter's columns, and its plain tests beneath", {
  before: `
    Filter ((udf(a#1) = 1) AND (a#1 > 1))
    +- Relation t[a#1]`,
  after: `
    Project [a#1]
    +- Filter (udf(a)#2 = 1)
       +- BatchEvalPython [udf(a#1)], [udf(a)#2]
          +- Filter (a#1 > 1)
             +- Relation t[a#1]`,
});
