import { code, phrase } from "@joinlens/engine/reasons";
import type { Remedy } from "@joinlens/engine/remedies";
import { refuse } from "../refusal";
import type { Draft } from "./draft";

const DBT = /\{\{-?\s*(?:ref|source|config)\s*\(/;

export function writeSettings(draft: Draft, { settings }: Remedy & { readonly fix: "set-conf" }): void {
  const { node, statement, script, inString } = draft.site;
  for (const { key, value, setAt } of settings) {
    if (setAt !== undefined && node?.kind === "set") {
      if (node.key.text !== key) draft.replace(node.key, key);
      if (node.value.text !== value) draft.replace(node.value, value);
    } else if (DBT.test(draft.statementText) || script.directives.length > 0)
      refuse(phrase`A dbt model is one query. Set ${code(`${key} = ${value}`)} in its pre_hook.`);
    else if (inString)
      refuse(phrase`A string holds one statement. Set ${code(`${key} = ${value}`)} in the code that runs it.`);
    else if (statement.runsOn) refuse(phrase`The statement before this one lacks its semicolon.`);
    else draft.insert(statement.start, draft.sql`SET ${key} = ${value};`, draft.lineBreak(statement.start));
  }
}
