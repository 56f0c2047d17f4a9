import { callBlindly } from "../evaluator/functions";
import type { Context } from "../evaluator/place";
import type { Replayer } from "../evaluator/run";
import { execute } from "../evaluator/statements";
import { queriesIn } from "../spark/unsent-queries";
import type { Node } from "../syntax/nodes";
import type { Closure } from "../values/value";
import { isBlank, type Task } from "./apart";
import { type Print, printOf, samePrint } from "./inputs";
import { type Recording, record, replay } from "./recording";

/** A file may be evaluated twice in one analysis, and a statement may build something else each time. */
const KEPT_OF_EACH = 2;

/** Statements of the other kinds are there to bind names. */
const MAY_STAND_ALONE = /^(expression|if|try)$/;

function runStatement(at: Context): boolean {
  execute(at);
  return true;
}

/**
 * Spares the analyses of one file, on one config, from evaluating anew the code that stands alone: it reads only
 * constants, libraries and the file's functions, and keeps nothing for later code.
 */
export class Recordings implements Replayer {
  private readonly byNode = new WeakMap<Node, readonly (Recording & { readonly setting: Print })[]>();

  statement(at: Context): boolean {
    const { statement, file, run, callers } = at;
    if (!MAY_STAND_ALONE.test(statement.kind) || file !== run.entry || callers) return false;
    return this.play(statement, at, runStatement);
  }

  blindCall(closure: Closure): boolean {
    const print = printOf(closure);
    const task: Task = (_, own) => queriesIn(callBlindly(own(closure))).length === 0;
    return print !== undefined && this.play(closure.node, closure.at, task, print);
  }

  /** `given` stands for what the task reads other than by name. */
  private play(node: Node, at: Context, task: Task, given: Print = []): boolean {
    if (!isBlank(at.run)) return false;
    const known = this.byNode.get(node) ?? [];
    const setting = [...given, at.file.format, at.file.dialect, ...at.scope.starred];
    const recording = known.find((one) => samePrint(one.setting, setting) && replay(one, at, task)) ?? {
      setting,
      ...record(at, task),
    };
    if (recording !== known[0])
      this.byNode.set(node, [recording, ...known.filter((one) => one !== recording)].slice(0, KEPT_OF_EACH));
    return recording.effect !== undefined;
  }
}
