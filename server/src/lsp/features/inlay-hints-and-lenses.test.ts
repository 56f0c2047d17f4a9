import { expect, it } from "vitest";
import { eventually, example, opened, script } from "../testing/session";

const whole = (editor, name: string) => ({
  textDocument: { uri: editor.uriOf(name) },
  range: { start: { line: 0, character: 0 }, end: { line: 999, character: 0 } },
});
const hints = (editor, name: string) => editor.request("textDocument/inlayHint", whole(editor, name));
const lenses = (editor, name: string) => editor.request("textDocument/codeLens", whole(editor, name));

it("puts the strategy and the largest task at the end of the join's line", async () => {
  const editor = await opened("job.py", example("enrich_events.py").replaceAll("\n", "\r\n"));
  expect(await hints(editor, "job.py")).toMatchObject([
    {
      position: editor.at("job.py", '"left")‸').position,
      label: expect.stringMatching(/^sort-merge · largest task 24\dM rows, \d+×$/),
    },
  ]);
});

it("is quiet on what is unknown, and puts no lens above what is healthy", async () => {
  const unknown = await opened("job.py", script('spark.table("a").join(spark.table("b"), "k").show()'));
  expect([await hints(unknown, "job.py"), await lenses(unknown, "job.py")]).toEqual([[], []]);
  expect(await lenses(await opened("healthy.py"), "healthy.py")).toEqual([]);
});

it("can be switched off", async () => {
  const name = "enrich_events.py";
  const editor = await opened(name);
  expect(await lenses(editor, name)).toMatchObject([{ command: { command: "joinlens.inspect" } }]);
  const joinlens = { inlayHints: { enabled: false }, codeLens: { enabled: false } };
  await editor.notify("workspace/didChangeConfiguration", { settings: { joinlens } });
  expect([await hints(editor, name), await lenses(editor, name)]).toEqual([[], []]);
});

it("explains from the lens in an editor that has no inspector", async () => {
  const editor = await opened("job.py", example("enrich_events.py"), {});
  const [{ command }] = await lenses(editor, "job.py");
  await editor.request("workspace/executeCommand", command);
  await eventually(() => expect(editor.messages).toEqual([expect.stringMatching(/^Sort-merge join \(left\)/)]));
});
