import type { Frame, UnresolvedExpr } from "@joinlens/engine/analyzer";
import { RefusedFile } from "../documents/document";
import type { MappedText } from "../documents/mapped-text";
import { spanOf } from "../documents/mapping";
import { hasTags } from "../jinja";
import type { FrontEndContext } from "../sites/front-end";
import { runCommand } from "./lower/commands";
import { commentReader } from "./lower/comments";
import { itemExpr } from "./lower/expressions";
import { withCtes } from "./lower/queries";
import { Scope } from "./lower/scope";
import type { SqlOptions } from "./options";
import { PastLimit } from "./syntax/cursor";
import { parseLoneExpression, parseScript } from "./syntax/parse";
import { parseTemplated } from "./template";

function parsed<T>(code: MappedText, parse: (text: string) => T): T {
  try {
    return parse(code.text);
  } catch (error) {
    if (error instanceof PastLimit)
      throw new RefusedFile(error.message, spanOf(code, error.range.start, error.range.end));
    throw error;
  }
}

/** Runs each statement on the context's session. Returns the result of the last one, if that is a query. */
export function runSql(code: MappedText, context: FrontEndContext, options: SqlOptions = {}): Frame | undefined {
  if (context.project.dbt?.isLeftOut) return undefined;
  const { script, rendered } = parsed(code, (text) =>
    hasTags(text) ? parseTemplated(text, context, options) : { script: parseScript(text), rendered: undefined },
  );
  const readComments = commentReader(code, script, context);
  let result: Frame | undefined;
  context.session.inQuery = true;
  try {
    for (const statement of script.statements) {
      readComments(statement.end);
      // A model's earlier queries only serve its Jinja.
      const isSideQuery = context.project.model !== undefined && statement !== script.statements.at(-1);
      const own = isSideQuery ? { ...context, project: { ...context.project, model: undefined } } : context;
      const scope = withCtes(Scope.of({ code, script, rendered, statement, context: own, options }), statement.ctes);
      [result] = statement.commands.map((command) => runCommand(scope, command));
    }
  } finally {
    context.session.inQuery = false;
  }
  readComments(code.text.length);
  return result;
}

/** An expression as `expr`, `selectExpr` and `filter` take it. What cannot be read is an unknown value. */
export function sqlExpr(code: MappedText, context: FrontEndContext, options: SqlOptions = {}): UnresolvedExpr {
  const expression = parsed(code, parseLoneExpression);
  const statement = { ctes: [], commands: [], damaged: false, runsOn: false, start: 0, end: code.text.length };
  const script = { statements: [statement], comments: [], directives: [], templated: true };
  return itemExpr(Scope.of({ code, script, statement, context, options }), expression);
}
