import { type AttributeIds, holdsNoFrames, type Session, sessionsLike } from "@joinlens/engine/plan";
import type { Origin } from "@joinlens/engine/reasons";
import type { FrontEndContext } from "../../sites/front-end";
import { type Site, Sites } from "../../sites/sites";
import { declaresNothing } from "../../sql";
import type { Context } from "../evaluator/place";
import { Run } from "../evaluator/run";
import { Scope } from "../evaluator/scope";
import type { Binding, Closure } from "../values/value";
import { printOf } from "./inputs";

/** Evaluates a piece of code in the place given. Returns whether it left nothing for its caller. */
export type Task = (at: Context, own: (closure: Closure) => Closure) => boolean;

/** The code reached for something that only the whole run has. */
class Entangled {}

function entangled(): never {
  throw new Entangled();
}

/** Whether the run holds nothing that code could read, besides variables and settings. */
export const isBlank = ({ session, patches, context, entry }: Run): boolean =>
  patches.size === 0 &&
  declaresNothing(session) &&
  !context.declaresTables &&
  !entry.hasTableComments &&
  holdsNoFrames(session);

/** Takes its origins from elsewhere. */
export class BorrowingSites extends Sites {
  readonly origins: Origin[] = [];

  constructor(private readonly originOf: (site: Site, index: number) => Origin) {
    super();
  }

  override add(site: Site): Origin {
    const origin = this.originOf(site, this.origins.length);
    this.origins.push(origin);
    this.set(origin, site);
    return origin;
  }
}

const closedContext = (session: Session, sites: Sites): FrontEndContext => ({
  session,
  sites,
  roots: [],
  declaresTables: false,
  open: entangled,
  readText: entangled,
  declareTable: entangled,
  noteComment: entangled,
  report: entangled,
});

/** Whether the run leaves nothing for later code, and nothing to be evaluated at the end. */
function isSettled(run: Run, scope: Scope, module: Scope): boolean {
  const leftovers = run.patches.size + run.searchPath.length + run.scheduled.length + run.returned.length;
  return (
    leftovers + scope.variables.size === 0 &&
    !(scope.imports || scope.redirected || run.lookedAround || run.exhausted) &&
    declaresNothing(run.session) &&
    [...(scope.undefinedNames ?? [])].every(([name, value]) => module.undefinedNames?.get(name) === value) &&
    [...run.defined.keys()].every((node) => run.called.has(node)) &&
    [...run.skipped.keys()].every((node) => run.reached.has(node))
  );
}

/** `read` gives the module's variables. There is no run where the code is entangled with the rest of its file. */
type Apart = (sites: Sites, read: (name: string) => Binding | undefined, ids?: AttributeIds) => Run | undefined;

/**
 * Gives a way to do the task, now or later, in a run of its own that stands where this one does now. That run is lent
 * only values that cannot change, so whatever it builds follows from the names that it read.
 */
export function apart(at: Context, task: Task): Apart {
  const { run: whole, scope: module } = at;
  const { steps, joins, sites: sitesBefore, overridesDefaults } = whole;
  const { starred } = module;
  const newSession = sessionsLike(whole.session);

  return (sites, read, ids) => {
    const run = new Run(closedContext(newSession(ids), sites), whole.entry, whole.files, whole.evaluator);
    Object.assign(run, { steps, joins, sites: sitesBefore, overridesDefaults });
    const scope = new Scope();
    const copies = new Map<Closure, Closure>();
    const own = (closure: Closure): Closure => {
      const copy = copies.get(closure) ?? { ...closure, at: { ...closure.at, run, scope } };
      copies.set(closure, copy);
      return copy;
    };
    scope.starred = starred;
    scope.lend = (name) => {
      const value = read(name);
      if (!printOf(value)) entangled();
      return value?.kind === "function" ? own(value) : value;
    };
    try {
      if (!task({ ...at, run, scope }, own) || !isSettled(run, scope, module)) return undefined;
    } catch (error) {
      if (error instanceof Entangled) return undefined;
      throw error;
    }
    if ([...copies].some(([closure, copy]) => copy.role !== closure.role || copy.defaults !== closure.defaults))
      return undefined;
    // A fix asks which names are in sight of a site, whether or not the code read them.
    module.undefinedNames ??= new Map();
    Object.assign(scope, { lend: undefined, parent: module, undefinedNames: module.undefinedNames });
    return run;
  };
}
