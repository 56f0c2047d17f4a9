import { dirname, join, resolve, sep } from "node:path";
import { type FixId, isStepFixId, rewritesStep } from "@joinlens/engine/fixes";
import { applyEdits } from "../documents/apply-edits";
import type { Span } from "../documents/mapped-text";
import { positionOf } from "../documents/mapping";
import { phraseLine } from "../present";
import { Service } from "../service/service";

const ROOT = resolve("/workspace");

/** Files in memory, by relative name. An object is written as JSON, which `joinlens.yaml` accepts too. A fault fails the test. */
export async function workspace(initial: Record<string, string | object>, { expectsEdits = true } = {}) {
  const pathOf = (name: string) => join(ROOT, name);
  const texts = new Map<string, string>();
  let listing = { paths: new Set<string>(), complete: true };
  const service = await Service.create(
    {
      read: (path) => {
        const text = texts.get(path);
        return text === undefined ? undefined : { text };
      },
      list: () => listing,
      entries: (folder) => {
        const inside = [...texts.keys()].filter((path) => path.startsWith(folder + sep)).sort();
        const steps = inside.map((path) => path.slice(folder.length + 1).split(sep));
        return [...new Map(steps.map(([name = "", next]) => [name, { name, isFolder: next !== undefined }])).values()];
      },
      logFault: (error) => {
        throw error;
      },
    },
    { folders: [ROOT], expectsEdits },
  );
  const foldersChanged = (name: string) => {
    for (let folder = dirname(pathOf(name)); folder.startsWith(ROOT); folder = dirname(folder)) service.changed(folder);
  };
  const remove = (name: string) => {
    listing = { ...listing, paths: new Set([...listing.paths].filter((path) => path !== pathOf(name))) };
    texts.delete(pathOf(name));
    foldersChanged(name);
    service.forget(pathOf(name));
  };
  const write = (name: string, content: string | object) => {
    if (/\.(py|sql|ipynb)$/.test(name) && !texts.has(pathOf(name)))
      listing = { ...listing, paths: new Set([...listing.paths, pathOf(name)]) };
    if (!texts.has(pathOf(name))) foldersChanged(name);
    texts.set(pathOf(name), typeof content === "string" ? content : JSON.stringify(content, null, 1));
    service.changed(pathOf(name));
  };
  for (const [name, content] of Object.entries(initial)) write(name, content);
  const report = (name: string) => service.report(pathOf(name));
  const placed = ({ unit, start, end }: Span) => ({
    ...positionOf(unit, start),
    cell: unit.cell,
    text: unit.text.slice(start, end),
  });

  return {
    service,
    pathOf,
    write,
    remove,
    report,
    /** Every prediction, in source order. */
    predictions: (name: string) => report(name).joins.flatMap((entry) => entry.plans.map((plan) => plan.prediction)),
    diagnostics: (name: string) =>
      report(name).diagnostics.map((diagnostic) => ({
        rule: diagnostic.finding.rule,
        severity: diagnostic.severity,
        ...placed(diagnostic.span),
        message: phraseLine(diagnostic.finding.message, diagnostic.analysis.sites, diagnostic.span.unit),
        fixes: service.fixesFor(diagnostic).offered.map((fix) => fix.id),
      })),
    /**
     * The file after a fix: one that a diagnostic offers, else on the last join or step. `line` narrows both. The file
     * is not changed.
     */
    fix(name: string, id: FixId, { line, saltFactor }: { line?: number; saltFactor?: number } = {}) {
      const { document, joins, steps, diagnostics } = report(name);
      const onLine = ({ span }: { span: Span }) => line === undefined || placed(span).line === line;
      const offered = diagnostics.filter(onLine).flatMap((diagnostic) => service.fixesFor(diagnostic).offered);
      const target = isStepFixId(id)
        ? steps().findLast((each) => onLine(each) && rewritesStep(id, each.plans[0].step))
        : joins.findLast(onLine);
      const asked = saltFactor === undefined ? offered.find((fix) => fix.id === id) : undefined;
      const result = asked ?? (target && service.fixAt(target, id, { saltFactor }));
      if (document && result && "edits" in result)
        return { text: applyEdits(document, result.edits), simulated: result.simulated };
      if (!target || !result || "edits" in result) return { refused: "Nothing is there to fix." };
      return { refused: phraseLine(result.refused, target.plans[0].analysis.sites, target.span.unit) };
    },
  };
}
