import { testRule } from "./testing";

const SALES = { key: "sales", bytes: 100_000_000_000n, partitionedBy: ["day"] };

testRule("InjectRuntimeFilter", "prunes partitions by a filtered side that is broadcast", {
  tables: [SALES, { key: "days", bytes: 1000n }],
  before: `
    Join Inner, (day#1 = d#2)
    :- Relation sales[day#1]
    +- Filter (year#3 = 2024)
       +- Relation days[d#2,year#3]`,
  after: `
    Join Inner, (day#1 = d#2), leftRuntimeFilter=partition-pruning
    :- Relation sales[day#1]
    +- Filter (year#3 = 2024)
       +- Relation days[d#2,year#3]`,
});

testRule("InjectRuntimeFilter", "prunes none by a side without a filter", {
  tables: [SALES, { key: "days", bytes: 1000n }],
  before: `
    Join Inner, (day#1 = d#2)
    :- Relation sales[day#1]
    +- Relation days[d#2,year#3]`,
  after: "unchanged",
});

testRule("InjectRuntimeFilter", "adds a Bloom filter where a small side is not broadcast", {
  tables: [SALES, { key: "items", bytes: 1000n }],
  conf: { "spark.sql.autoBroadcastJoinThreshold": "-1" },
  before: `
    Join Inner, (item#1 = i#2)
    :- Relation sales[item#1]
    +- Filter (colour#3 = red)
       +- Relation items[i#2,colour#3]`,
  after: `
    Join Inner, (item#1 = i#2), leftRuntimeFilter=bloom
    :- Relation sales[item#1]
    +- Filter (colour#3 = red)
       +- Relation items[i#2,colour#3]`,
});
