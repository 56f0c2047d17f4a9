import { testRule } from "./testing";

testRule("SchemaPruning", "reads only the fields that are used", {
  before: `
    Project [s#1.x AS x#2]
    +- Filter (s#1.y > 1)
       +- Relation t[s#1] parquet, s#1: struct<x:int,y:int,z:int>`,
  after: `
    Project [s#1.x AS x#2]
    +- Filter (s#1.y > 1)
       +- Relation t[s#1] parquet, s#1: struct<x:int,y:int>`,
});

testRule("SchemaPruning", "reads all of a format that is not columnar", {
  before: `
    Project [s#1.x AS x#2]
    +- Relation t[s#1] json, s#1: struct<x:int,y:int>`,
  after: "unchanged",
});
