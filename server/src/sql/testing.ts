import { buildProgram, type Frame } from "@joinlens/engine/analyzer";
import { Catalog, NO_CONTENTS } from "@joinlens/engine/catalog";
import { childrenOf, exprText, operatorsOf, subqueriesOf } from "@joinlens/engine/logical";
import { PROFILES, parseSchema } from "@joinlens/engine/spark";
import { positionOf, wholeUnit } from "../documents/mapping";
import { RecordedInputs } from "../service/job-inputs";
import { NO_PROJECT } from "../sites/project-settings";
import { Sites } from "../sites/sites";
import { runSql } from "./front-end";

/** Lowers a script, or mapped text, over tables that are given as DDL schemas. Any other table has an open schema. */
export function lower(text, { tables = {}, version = "4.1", options = (_context) => ({}) } = {}) {
  const defaults = new Catalog(NO_CONTENTS);
  const environment = {
    profile: PROFILES[version],
    variable: () => undefined,
    initialSetting: (key) => defaults.initialSetting(key),
    findTable: (key) => tables[key] && { key, columns: parseSchema(tables[key]), partial: false },
  };
  let sites: Sites;
  let comments = [];
  let result: Frame | undefined;
  const program = buildProgram(environment, (session) => {
    [sites, comments] = [new Sites(session.interner), []];
    const context = {
      session,
      sites,
      inputs: new RecordedInputs(environment.variable, undefined, []),
      project: NO_PROJECT,
      declareTable: (name, entry) => `${name} ${entry}`,
      noteComment: (comment) => comments.push(comment.trim()),
    };
    result = runSql(text.segments ? text : wholeUnit({ path: "query.sql", text }), context, options(context));
  });
  const operators = [...new Set(program.roots.flatMap((root) => operatorsOf(root.plan)))];
  const startOf = ({ origin }) => sites.get(origin).span.start;
  return {
    program,
    result,
    sites,
    comments,
    operators,
    columns: result?.columns.map((column) => column.name),
    /** Of each root. */
    outlines: program.roots.map((root) => outline(root.plan)),
    /** In source order. */
    joins: operators.filter(({ kind }) => kind === "join").sort((a, b) => startOf(a) - startOf(b)),
    /** `line:column text` of an origin. */
    place(origin) {
      const { unit, start, end } = sites.get(origin).span;
      const { line, column } = positionOf(unit, start);
      return `${line}:${column} ${unit.text.slice(start, end)}`;
    },
  };
}

/** A plan on one line, without its projections, its aliases and what reads only one row. */
export function outline(plan): string {
  const inputs = [...childrenOf(plan), ...subqueriesOf(plan).map((subquery) => subquery.plan)].map(outline).join(", ");
  switch (plan.kind) {
    case "scan":
      return plan.table;
    case "alias":
    case "project":
      return inputs;
    case "opaque":
      return `?${plan.label}${inputs && `(${inputs})`}`;
    case "join":
      return `${plan.type}(${inputs}${plan.condition ? ` on ${exprText(plan.condition)}` : ""})`;
    case "hint":
      return `${plan.strategy}(${inputs})`;
    case "set-operation":
      return `${plan.operation}${plan.all ? " all" : ""}(${inputs})`;
    default:
      return inputs ? `${plan.kind}(${inputs})` : plan.kind;
  }
}
