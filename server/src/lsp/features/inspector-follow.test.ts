import { describe, expect, it } from "vitest";
import { inspector } from "../testing/inspector";
import { script } from "../testing/session";

const MINE = 'events.join(accounts, "account_id").write.saveAsTable("mine")';
const TWIN = 'events.join(accounts, "account_id", "left").write.saveAsTable("twin")';
const OTHER = 'events.join(spark.table("sales.countries"), "country").write.saveAsTable("other")';
const EDITED = MINE.replace('"account_id"', '"account_id", "semi"');
const CHAINED = ["(events", '  .join(accounts, "account_id")', '  .write.saveAsTable("mine"))'];

/** Inspects the join on line `at` of the first text, then gives its line after each edit. Lines count from 0. */
async function linesThrough(at: number, first: string[], ...edits: string[][]) {
  const { ask, type, editor } = await inspector(script(...first));
  const position = { line: at + 3, character: 8 };
  await ask("inspect", {}, { address: { uri: editor.uriOf("job.py"), position } });
  const lines = [];
  for (const edit of edits) {
    await type(script(...edit));
    const shown = await ask("inspect");
    lines.push(shown ? shown.place.location.range.start.line - 3 : "gone");
  }
  return lines;
}

describe("the inspector stays on its join", () => {
  it.each([
    ["another is added above", 0, [MINE], [[OTHER, MINE]], [1]],
    ["one of the same tables is added above", 0, [MINE], [[TWIN, MINE]], [1]],
    ["the one above is deleted", 1, [TWIN, MINE, OTHER], [[MINE, OTHER]], [0]],
    ["it is moved past another", 0, [MINE, TWIN], [[TWIN, MINE]], [1]],
    ["it is edited", 1, [TWIN, MINE], [[TWIN, EDITED]], [1]],
    ["it is edited as another is added", 0, [MINE], [[OTHER, EDITED]], [1]],
    ["it is given another table", 1, [TWIN, MINE], [[TWIN, OTHER]], [1]],
    ["it is the second of two that read the same", 1, [MINE, MINE], [[OTHER, MINE, MINE]], [2]],
    ["it is laid out anew", 1, [TWIN, MINE], [[TWIN, ...CHAINED]], [2]],
    [
      "its chain gets a join before it",
      1,
      CHAINED,
      [CHAINED.toSpliced(1, 0, '  .join(spark.table("sales.countries"), "country")')],
      [2],
    ],
  ])("when %s", async (_, at, first, edits, lines) => {
    expect(await linesThrough(at, first, ...edits)).toEqual(lines);
  });

  it("when it is copied, and the copy is then edited", async () => {
    expect((await linesThrough(0, [MINE], [MINE, MINE], [TWIN, MINE])).at(-1)).toBe(1);
    expect((await linesThrough(0, [MINE], [MINE, MINE], [MINE, TWIN])).at(-1)).toBe(0);
  });

  it("when a join is typed above it, key by key", async () => {
    const typed = [...TWIN].map((_, end) => [TWIN.slice(0, end + 1), MINE]);
    const lines = await linesThrough(0, [MINE], ...typed);
    expect(lines.filter((line) => line !== "gone" && line !== 1)).toEqual([]);
    expect(lines.at(-1)).toBe(1);
  });
});

it("says that a deleted join is gone, and finds it again after Undo", async () => {
  const all = [TWIN, MINE, OTHER];
  expect(await linesThrough(1, all, [TWIN, OTHER], all)).toEqual(["gone", 1]);
});

it("follows the cursor into another join's statement, and to the nearest join only when asked", async () => {
  const { ask, follow } = await inspector(script("# first", OTHER, MINE), "‸join(accounts");
  await ask("inspect");
  expect(await follow('"mine"')).toBeNull();
  expect(await follow("# first")).toBeNull();
  expect(await follow("# first", true)).toMatchObject({ rank: 0 });
  expect(await follow('"other"')).toMatchObject({ rank: 0 });
});
