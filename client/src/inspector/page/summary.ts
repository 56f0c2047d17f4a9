import {
  formatTimes,
  type GrowthMilestone,
  type Inspection,
  type Sentence,
  type SubjectKind,
} from "@joinlens/server/protocol";
import { badge, type Child, element, linkTo, send, sentence, titled } from "./dom";

type Title = Pick<Inspection, "label" | "place" | "severity">;
/** `basis` says what is simulated on, while a run is open. */
type Verdict = Pick<Inspection, "heading" | "verdict" | "cause" | "hashTable"> & { readonly basis: string | undefined };
type Reasons = Pick<Inspection, "findings" | "notes" | "causes" | "waitsOn" | "assumptions">;

export const title = ({ label, place, severity }: Title): Child => [
  element("h1", "", label),
  badge(severity),
  linkTo(place),
];

export const verdict = ({ basis, heading, verdict, cause, hashTable }: Verdict): Child => [
  basis && element("h2", "", basis),
  heading && element("p", "heading", sentence(heading)),
  element(
    "div",
    "summary",
    element("p", "verdict", verdict),
    [cause, hashTable].map((said) => said && element("p", "", sentence(said))),
  ),
];

const ruleLink = (rule: string): HTMLElement =>
  element("button", { className: "link", onclick: () => send({ type: "rule", rule }) }, rule);

export const reasons = ({ findings, notes, causes, waitsOn, assumptions }: Reasons): Child => [
  titled(
    "Findings",
    findings.map(({ rule, message, silent }) => [
      sentence(message),
      " ",
      ruleLink(rule),
      silent && element("span", "faint", " Not underlined in the code."),
    ]),
  ),
  titled("Ways it runs", notes.map(sentence)),
  titled("Why", causes.map(sentence)),
  titled("Waits on", waitsOn.map(sentence)),
  titled("Assumed", assumptions.map(sentence)),
];

export const refusals = (all: readonly Sentence[]): Child =>
  all.map((reason) => element("p", "refusal", sentence(reason)));

export function growth(milestones: readonly GrowthMilestone[] | undefined): Child {
  if (!milestones) return undefined;
  if (milestones.length === 0)
    return element("p", "faint", "Its plan and its findings stay the same up to 1,000× the data.");
  const items = milestones.map(({ growth, severity, text }) =>
    element(
      "li",
      "",
      element("span", `badge ${severity}`, `at ${formatTimes(growth)}`),
      element("span", "", sentence(text)),
    ),
  );
  return element("ol", { className: "milestones", ariaLabel: "As the data grows" }, items);
}

export const nothingShown = (gone: SubjectKind | undefined): HTMLElement =>
  element(
    "div",
    "empty",
    element("h2", "", gone ? `The ${gone} is gone` : "Nothing to inspect"),
    gone && element("p", "", "It was deleted or replaced, its code does not parse for now, or its file was closed."),
    element("p", "faint", "Put the cursor on a join, or on a step such as a window, in PySpark or Spark SQL."),
  );
