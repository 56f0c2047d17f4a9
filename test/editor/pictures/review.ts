import { rmSync } from "node:fs";
import { configOf, joinLog, WINDOW_JOB, windowLog } from "../../../server/src/lsp/testing/slow-run";
import {
  closeEditors,
  examples,
  executeCommand,
  expectRules,
  folderWith,
  open,
  workspacePath,
} from "../harness/editor";
import { MANY_STAGES, MOVED_STRAGGLER, WITH_ARGUMENTS } from "../harness/jobs";
import { test } from "../harness/runner";
import { answer, expectText, inspectorIn, joinsView, showHover, showQuickFix } from "../harness/window";
import { picture, set, useTheme } from "./camera";
import { example, split, wholeRunHover, withRun } from "./published";

const HINTED = `from pyspark.sql import functions as F
spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "64MB")
events = spark.table("sales.events")
events.join(spark.table("sales.accounts"), "account_id", "left").write.saveAsTable("a")
F.broadcast(spark.table("sales.countries")).join(events, "country", "left").write.saveAsTable("b")
events.join(spark.table("crm.leads"), "account_id").write.saveAsTable("c")
`;

for (const theme of ["dark", "light", "contrast", "contrast-light"] as const) {
  const whole = (page, name: string) => picture(page, `${name}-${theme}`, [page.locator(".monaco-workbench")]);

  test(`review the inspector, ${theme}.`, async (page) => {
    await useTheme(page, theme);
    await open(example("visitor_activity.py"), "join(");
    await expectText(page.locator(".statusbar"), /Spark/);
    await executeCommand("joinlens.joins.focus");
    await executeCommand("joinlens.inspect");
    const inspector = await inspectorIn(page);
    await split(0.68, 0.32);
    await whole(page, "narrow");
    await inspector.locator(".trunk").scrollIntoViewIfNeeded();
    await whole(page, "narrow-plan");
    await split(0.3, 0.7);
    await inspector.getByLabel("Shuffle partitions").press("End");
    for (let step = 0; step < 4; step++) await inspector.getByLabel("Salt factor").press("ArrowRight");
    await inspector.evaluate(() => window.scrollTo(0, 0));
    await whole(page, "what-if");
    await open(example("healthy.py"), "join(devices");
    await expectText(inspector.locator(".verdict"), /AQE splits/);
    await inspector.getByLabel("Shuffle partitions").press("Home");
    await whole(page, "eight");
    await inspector.getByRole("button", { name: "Reset" }).click();
    await whole(page, "healthy");
    await open(examples({ "hinted.py": HINTED })("hinted.py"), 'join(spark.table("crm');
    await expectText(inspector.locator("header .badge"), /Unknown/);
    await whole(page, "unknown");
  });

  test(`review the steps and the stages, ${theme}.`, async (page) => {
    await useTheme(page, theme);
    const { document } = await open(example("account_shares.py"), "withColumn(");
    await expectRules(document.uri, ["skewed-shuffle"]);
    await executeCommand("joinlens.joins.focus");
    await open(document.uri, "withColumn(");
    await showHover(page, /Window/);
    await whole(page, "step-hover");
    await page.keyboard.press("Escape");
    await showQuickFix(page, /./);
    await whole(page, "step-fixes");
    await page.keyboard.press("Escape");
    await executeCommand("workbench.action.closeSidebar");

    await executeCommand("joinlens.inspect");
    const inspector = await inspectorIn(page);
    const pictureStages = async (name: string) => {
      await inspector.locator(".action").evaluate((part) => part.parentElement.scrollIntoView());
      await whole(page, name);
    };
    await whole(page, "step");
    await inspector
      .getByRole("button", { name: /^Preview/ })
      .first()
      .click();
    await inspector.locator(".previewed").waitFor();
    await pictureStages("step-preview");

    const uriOf = examples({ "moved.py": MOVED_STRAGGLER, "many.py": MANY_STAGES, "hinted.py": HINTED });
    await open(uriOf("moved.py"), "join(");
    await expectText(inspector.locator("h1"), /clicks/);
    await inspector.getByLabel("Salt factor").press("End");
    await inspector.locator(".move").waitFor();
    await pictureStages("stages-moved");
    await split(0.76, 0.24);
    await pictureStages("stages-narrow");
    await split(0.4, 0.6);
    await open(uriOf("many.py"), "join(");
    await inspector.locator(".fold:visible").waitFor();
    await pictureStages("stages-folded");
    await inspector.locator(".fold").click();
    await pictureStages("stages-many");
    await open(uriOf("hinted.py"), 'join(spark.table("crm');
    await inspector.locator(".stage .unknown").first().waitFor();
    await pictureStages("stages-unknown");
  });

  test(`review the set-up, ${theme}.`, async (page) => {
    await useTheme(page, theme);
    const uriOf = folderWith({ "job.py": WITH_ARGUMENTS });
    const { document } = await open(uriOf("job.py"), "join(");
    await expectRules(document.uri, ["missing-stats"]);
    await showQuickFix(page, /^Set `warehouse`/);
    await whole(page, "set-up-fixes");
    await page.keyboard.press("Escape");
    await executeCommand("joinlens.showJoins");
    await executeCommand("joinlens.setUp");
    const action = joinsView(page).getByRole("treeitem", { name: /^Set the missing/ });
    await action.waitFor();
    await whole(page, "set-up");
    await action.click();
    await answer(page, /^Set warehouse/, "lake");
    await whole(page, "set-up-question");
    await answer(page, /^Set lookup/, "accounts");
    await expectText(joinsView(page), /Copy a cell/);
    await whole(page, "set-up-named");
    await closeEditors();
    await executeCommand("joinlens.getStarted");
    await page.locator('.getting-started-step[data-step-id$="#project"] .step-title').click();
    await whole(page, "set-up-walkthrough");
    rmSync(workspacePath("joinlens.yaml"));
    rmSync(uriOf(".").fsPath, { recursive: true });
  });

  test(`review the hovers and the walkthrough, ${theme}.`, async (page) => {
    await useTheme(page, theme);
    const uri = examples({ "hinted.py": HINTED })("hinted.py");
    const places = { setting: "autoBroadcast", healthy: "join(", hint: "broadcast(", unknown: 'join(spark.table("crm' };
    for (const [name, place] of Object.entries(places)) {
      await open(uri, place);
      await showHover(page, /Spark|join/);
      await picture(page, `hover-${name}-${theme}`, [page.locator(".part.editor")], { height: 480 });
      await page.keyboard.press("Escape");
    }
    await executeCommand("joinlens.getStarted");
    await whole(page, "walkthrough");
    await executeCommand("joinlens.openExample");
    await executeCommand("joinlens.example.inspect");
    await inspectorIn(page);
    await whole(page, "walkthrough-inspector");
  });

  const runs = {
    alone: {},
    beside: { "joinlens.yaml": configOf() },
    step: { "spend.py": WINDOW_JOB, log: windowLog(), "joinlens.yaml": configOf({ hotShare: "10%" }) },
    failed: { log: joinLog({ error: "java.lang.OutOfMemoryError" }) },
  };
  for (const [name, files] of Object.entries(runs))
    test(`review a run, ${name}, ${theme}.`, async (page) => {
      await Promise.all([useTheme(page, theme), set("editor.hover.above", false)]);
      await withRun(page, files, async () => {
        await wholeRunHover(page);
        await whole(page, `run-${name}-hover`);
        await page.keyboard.press("Escape");
        await executeCommand("notifications.clearAll");
        await executeCommand("joinlens.inspect");
        await split(0.4, 0.6);
        await inspectorIn(page);
        await whole(page, `run-${name}-inspector`);
      });
    });
}
