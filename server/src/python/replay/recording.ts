import { addPart, type Part, partFits, partOf } from "@joinlens/engine/plan";
import type { Origin } from "@joinlens/engine/reasons";
import type { Span } from "../../documents/mapped-text";
import type { Site } from "../../sites/sites";
import { type Context, spanAt } from "../evaluator/place";
import { MAX_JOINS, MAX_STEPS } from "../limits";
import { joinsOf } from "../spark/unsent-queries";
import type { Node } from "../syntax/nodes";
import { once } from "../values/text";
import type { Binding } from "../values/value";
import { type Anchor, type AnchoredSite, anchorOf, ReplayedSite, spanOfAnchor } from "./anchors";
import { apart, BorrowingSites, type Task } from "./apart";
import { type Print, printOfName, samePrint } from "./inputs";

/** All that a piece of code adds to its run. It holds nothing of that run, which can so be freed. */
interface Effect {
  readonly part: Part;
  /** The top-level statements that hold its sites, as they are saved. */
  readonly texts: Print;
  readonly sites: readonly AnchoredSite[];
  readonly sentJoins: readonly Anchor[];
  readonly called: readonly Node[];
  readonly reached: readonly Node[];
  readonly assumes: boolean;
  readonly spent: { readonly steps: number; readonly joins: number; readonly sites: number };
}

/** What a piece of code read, and what came of that. It has no effect of its own where it is entangled. */
export interface Recording {
  readonly names: readonly (readonly [string, Print | undefined])[];
  readonly effect: Effect | undefined;
}

type Bindings = ReadonlyMap<string, Binding | undefined>;

/** The code's own top-level statement, and those of the functions that it read. */
const homesOf = (at: Context, bindings: Bindings): Span[] =>
  [at, ...[...bindings.values()].flatMap((value) => (value?.kind === "function" ? value.at : []))].map((home) =>
    spanAt(home, home.top.statement),
  );

const textsOf = (homes: readonly Span[]): Print => homes.map(({ unit, start, end }) => unit.text.slice(start, end));

function addEffect(
  { part, sentJoins, called, reached, assumes, spent }: Effect,
  homes: readonly Span[],
  { run }: Context,
): void {
  addPart(part, run.session);
  for (const join of sentJoins) run.sentJoins.push(spanOfAnchor(join, homes));
  for (const node of called) run.called.add(node);
  for (const node of reached) run.reached.add(node);
  run.assumes ||= assumes;
  run.steps += spent.steps;
  run.joins += spent.joins;
  run.sites += spent.sites;
}

/** Does the task apart from the rest of the run, and adds its effect, if it has one of its own. */
export function record(at: Context, task: Task): Recording {
  const { run: whole, scope: module } = at;
  const bindings = new Map<string, Binding | undefined>();
  const read = (name: string): Binding | undefined => bindings.set(name, module.variables.get(name)).get(name);
  const sites = new BorrowingSites((site) => whole.context.sites.add(site));
  const run = apart(at, task)(sites, read);
  const part = run && partOf(run.session, whole.session);
  const names = [...bindings.keys()].map((name) => [name, printOfName(name, module)] as const);

  if (run && part) {
    const homes = homesOf(at, bindings);
    let isAtHome = true;
    const anchor = (span: Span): Anchor => {
      const found = anchorOf(span, homes);
      isAtHome &&= found.home >= 0;
      return found;
    };
    const anchored = (origin: Origin): AnchoredSite => {
      const { span, statement, calls, host, sideNames } = sites.get(origin);
      return { origin, span: anchor(span), statement: anchor(statement), calls: calls.map(anchor), host, sideNames };
    };
    const effect = {
      part,
      // A slice would keep this whole version of the file alive.
      texts: structuredClone(textsOf(homes)),
      sites: sites.origins.map(anchored),
      sentJoins: run.sentTexts.flatMap(joinsOf).map(anchor),
      called: [...run.called],
      reached: [...run.reached],
      assumes: run.assumes,
      spent: { steps: run.steps - whole.steps, joins: run.joins - whole.joins, sites: run.sites - whole.sites },
    };
    if (isAtHome) {
      addEffect(effect, homes, at);
      return { names, effect };
    }
  }
  for (const origin of sites.origins) whole.context.sites.delete(origin);
  return { names, effect: undefined };
}

/** Adds the recording's effect, if it has one. Returns false, and does nothing, where the code would now do otherwise. */
export function replay({ names, effect }: Recording, at: Context, task: Task): boolean {
  const { run, scope: module } = at;
  if (!names.every(([name, print]) => samePrint(print, printOfName(name, module)))) return false;
  if (!effect) return true;
  const { part, sites, spent } = effect;
  const bindings: Bindings = new Map(names.map(([name]) => [name, module.variables.get(name)]));
  const homes = homesOf(at, bindings);
  const fits =
    run.steps + spent.steps <= MAX_STEPS &&
    run.joins + spent.joins <= MAX_JOINS &&
    partFits(part, run.session) &&
    samePrint(effect.texts, textsOf(homes)) &&
    !sites.some(({ origin }) => run.context.sites.has(origin));
  if (!fits) return false;

  const evaluate = apart(at, task);
  const evaluatedSites = once(() => {
    const again = new BorrowingSites((_, index) => (sites[index] as AnchoredSite).origin);
    evaluate(again, (name) => bindings.get(name), part.attributeIds);
    return again;
  });
  const evaluated = (origin: Origin): Site => evaluatedSites().get(origin);
  for (const site of sites) run.context.sites.set(site.origin, new ReplayedSite(site, homes, evaluated));
  addEffect(effect, homes, at);
  return true;
}
