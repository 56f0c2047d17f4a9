import { testRule } from "./testing";

testRule("NullPropagation", "settles a test of a column that is never NULL", {
  before: `
    Filter isnotnull(id#1L)
    +- Range (0, 9, step=1), [id#1L]`,
  after: `
    Filter true
    +- Range (0, 9, step=1), [id#1L]`,
});

testRule("NullPropagation", "counts such a column as rows", {
  before: `
    Aggregate [], [count(id#1L) AS n#2L]
    +- Range (0, 9, step=1), [id#1L]`,
  after: `
    Aggregate [], [count(1) AS n#2L]
    +- Range (0, 9, step=1), [id#1L]`,
});

testRule("NullPropagation", "keeps a test of a table's column", {
  before: `
    Filter isnull(a#1)
    +- Relation t[a#1]`,
  after: "unchanged",
});

testRule("RecordNullability", "keeps a test of a padded column after its join has become inner", {
  runLast: ["PushDownPredicates", "NullPropagation"],
  before: `
    Filter isnotnull(id#2L)
    +- Join LeftOuter, (a#1L = id#2L)
       :- Relation t[a#1L]
       +- Range (0, 9, step=1), [id#2L]`,
  after: `
    Join Inner, (a#1L = id#2L)
    :- Relation t[a#1L]
    +- Filter isnotnull(id#2L)
       +- Range (0, 9, step=1), [id#2L]`,
});
