import { expect, test } from "vitest";
import { applyFix, python } from "../../fixes/program";
import { SPARK_VERSIONS, stopSpark } from "../harness";
import { runAll } from "./run";

const program = python(`result = spark.table("unkeyed").join(dim.dropDuplicates(["k"]), "k", "left")`);

/** The same rows come in another order at each read, as they may from a shuffle or a database. */
const SHUFFLED_SOURCE = `
import random
def shuffled(_):
    rows = [(i, 17) for i in range(1000)]
    random.SystemRandom().shuffle(rows)
    return rows
spark.sparkContext.parallelize([0], 1).flatMap(shuffled).toDF("id long, k long").createOrReplaceTempView("unkeyed")
`;

/** The join's first task deletes the shuffle files, as a lost executor would, so the others read them made anew. */
const LOSE_SHUFFLE = `
import glob, os, tempfile
folders = [str(f) for f in spark._jvm.org.apache.spark.SparkEnv.get().blockManager().diskBlockManager().localDirs()]
with tempfile.TemporaryDirectory() as marks:
    def lose(index, rows, mark=os.path.join(marks, "lost"), folders=folders):
        ids = [row.id for row in rows]
        if index == 0 and not os.path.exists(mark):
            open(mark, "w").close()
            for folder in folders:
                for path in glob.glob(folder + "/*/shuffle_*"):
                    os.remove(path)
        return ids
    ids = result.rdd.mapPartitionsWithIndex(lose).collect()
assert sorted(ids) == list(range(1000)), "rows were lost or repeated"
`;

test.each(SPARK_VERSIONS)(
  "on Spark %s, a salt keeps every row through a retry, where rand() does not",
  async (version) => {
    const { text } = await applyFix(program, "salt", version);
    const random = text.replace(/F\.xxhash64\(.*"string"\)\)/, '(F.rand() * 1e6).cast("long")');
    const jobs = [text, random].map((source) => ({
      file: program.file,
      source: SHUFFLED_SOURCE + source.replace(/^result\.write.*/m, "") + LOSE_SHUFFLE,
      conf: { "spark.sql.shuffle.partitions": "8" },
      reads: "nothing",
    }));
    // After a failed fetch Spark takes its one executor for lost, and later jobs can lose their results.
    const outcomeOf = await runAll(version, jobs).finally(() => stopSpark(version));
    expect(outcomeOf(jobs[0])).toEqual({ results: [] });
    expect(outcomeOf(jobs[1]).error).toMatch(/rows were lost or repeated/);
  },
);
