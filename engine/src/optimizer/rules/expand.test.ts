import { testRule } from "./testing";

testRule("ResolveGroupingAnalytics", "copies each row for each set, and sums a key as it was before", {
  before: `
    Aggregate [a#1], [a#1 AS k#2, sum(a#1) AS s#3], groupingSets=[[0],[]]
    +- Relation t[a#1]`,
  after: `
    Aggregate [a#5, spark_grouping_id#6L], [a#5 AS k#2, sum(a#1) AS s#3]
    +- Expand [[a#1, a#4, 0], [a#1, null, 1]], [a#1, a#5, spark_grouping_id#6L]
       +- Project [a#1, a#1 AS a#4]
          +- Relation t[a#1]`,
});

testRule(
  "ResolveGroupingAnalytics",
  "copies a key in a projection that does not merge into the aggregate that computes it",
  {
    runLast: ["CollapseProject"],
    before: `
    Aggregate [n#2L], [max(n#2L) AS m#3L], groupingSets=[[0],[]]
    +- Aggregate [k#1], [count(1) AS n#2L]
       +- Relation t[k#1]`,
    after: `
    Aggregate [n#5L, spark_grouping_id#6L], [max(n#2L) AS m#3L]
    +- Expand [[n#2L, n#4L, 0], [n#2L, null, 1]], [n#2L, n#5L, spark_grouping_id#6L]
       +- Project [n#2L, n#2L AS n#4L]
          +- Aggregate [k#1], [count(1) AS n#2L]
             +- Relation t[k#1]`,
  },
);

testRule("ColumnPruning", "drops an unread column from every copy", {
  before: `
    Aggregate [k#1], [k#1]
    +- Expand [[a#2, b#3], [null, b#3]], [k#1, b#3]
       +- Relation t[a#2,b#3]`,
  after: `
    Aggregate [k#1], [k#1]
    +- Expand [[a#2], [null]], [k#1]
       +- Project [a#2]
          +- Relation t[a#2,b#3]`,
});

testRule("PushDownPredicates", "passes an Expand only with a test of a column that it leaves alone", {
  before: `
    Filter ((k#1 > 1) AND (b#3 > 2))
    +- Expand [[a#2, b#3], [null, b#3]], [k#1, b#3]
       +- Relation t[a#2,b#3]`,
  after: `
    Filter (k#1 > 1)
    +- Expand [[a#2, b#3], [null, b#3]], [k#1, b#3]
       +- Filter (b#3 > 2)
          +- Relation t[a#2,b#3]`,
});

testRule("RewriteDistinctAggregates", "makes a copy for each distinct input, and one for the other functions", {
  before: `
    Aggregate [k#1], [count(distinct a#2) AS x#4L, count(distinct b#3) AS y#5L, max(a#2) AS z#6]
    +- Relation t[k#1,a#2,b#3]`,
  after: `
    Aggregate [k#1], [count(a#7) AS x#4L, count(b#8) AS y#5L, first(max(a)#11) AS z#6]
    +- Aggregate [k#1, a#7, b#8, spark_grouping_id#9], [k#1, a#7, b#8, spark_grouping_id#9, max(a#10) AS max(a)#11]
       +- Expand [[k#1, null, null, 0, a#2], [k#1, a#2, null, 1, null], [k#1, null, b#3, 2, null]], [k#1, a#7, b#8, spark_grouping_id#9, a#10]
          +- Relation t[k#1,a#2,b#3]`,
});

testRule("RewriteDistinctAggregates", "leaves functions that drop the repeats of one input", {
  before: `
    Aggregate [], [count(distinct a#1) AS x#3L, sum(distinct a#1) AS y#4, max(distinct b#2) AS z#5]
    +- Relation t[a#1,b#2]`,
  after: "unchanged",
});
