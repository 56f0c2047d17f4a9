// Spark flushes its log when a job starts and when a stage ends. So a copy that is taken while a straggler runs often
// has no event of that stage, and only its job tells of it.
import { MB } from "@joinlens/engine/base";
import { countOf, type Json, listOf, objectOf, parseObject } from "../json";
import { lastRddOf, type StageLog } from "./stage-log";

const MAX_JOBS = 32;
const MAX_JOB_BYTES = 2 * MB;

export interface UnloggedStage {
  readonly id: number;
  readonly info: Json;
  readonly properties: Json;
}

/** The starts of the latest jobs that have not ended. */
export class RunningJobs {
  private readonly starts = new Map<number | undefined, Buffer>();

  start(event: Json, line: Buffer): void {
    if (line.length <= MAX_JOB_BYTES) this.starts.set(countOf(event["Job ID"]), Buffer.from(line));
    if (this.starts.size > MAX_JOBS) this.starts.delete(this.starts.keys().next().value);
  }

  end(event: Json): void {
    this.starts.delete(countOf(event["Job ID"]));
  }

  /** The stages that have all their inputs, and no event yet. `known` are those that have one. */
  unlogged(known: ReadonlyMap<number, StageLog>): UnloggedStage[] {
    // A job gives a new id to the stage of a shuffle that is already written, and then skips it.
    const written = new Set(
      [...known.values()].flatMap(({ writesShuffle, rdd }) => (writesShuffle ? (rdd ?? []) : [])),
    );
    return [...this.starts.values()].flatMap((line) => {
      const job = parseObject(line.toString()) ?? {};
      const infos = listOf(job["Stage Infos"]).map(objectOf);
      const byId = new Map(infos.map((info) => [countOf(info["Stage ID"]) ?? -1, info]));
      const isDone = (id: number): boolean =>
        known.has(id) ? known.get(id)?.status === "succeeded" : written.has(lastRddOf(byId.get(id) ?? {}) ?? -1);
      const ready: UnloggedStage[] = [];
      // The job's own stage is made last.
      const needed = new Set([[...byId.keys()].reduce((a, b) => Math.max(a, b), -1)]);
      for (const id of needed) {
        const info = byId.get(id);
        if (!info || id < 0 || known.has(id) || isDone(id)) continue;
        const parents = listOf(info["Parent IDs"]).flatMap((parent) => countOf(parent) ?? []);
        const awaited = parents.filter((parent) => !isDone(parent));
        for (const parent of awaited) needed.add(parent);
        if (awaited.length === 0) ready.push({ id, info, properties: objectOf(job.Properties) });
      }
      return ready;
    });
  }
}
