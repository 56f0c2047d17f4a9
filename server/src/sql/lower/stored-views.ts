import type { Frame } from "@joinlens/engine/analyzer";
import type { FrontEndContext } from "../../sites/front-end";
import type { SqlOptions } from "../options";
import type { SqlSite } from "../site";
import { commentReader } from "./comments";
import { lowerQuery, withCtes } from "./queries";
import { lowerPrimary } from "./relations";
import { Scope } from "./scope";

/** Builds the query of another file's `CREATE VIEW` or dbt model, without running anything else of that file. */
export function lowerStoredView(
  site: Omit<SqlSite, "block" | "node">,
  context: FrontEndContext,
  options: SqlOptions,
): Frame | undefined {
  const { code, script, statement } = site;
  commentReader(code, script, context)(statement.end);
  const scope = withCtes(Scope.of({ ...site, context, options }), statement.ctes);
  const [command] = statement.commands;
  if (command?.kind === "view") return lowerPrimary(scope, command.definition);
  return command?.kind === "run" ? lowerQuery(scope, command.query) : undefined;
}
