import { HOLES, hasHole } from "@joinlens/engine/base";
import { RELATION_MARK, withoutHolder } from "../../jinja";

/** `${x}`, `{{ x }}`, `{x}`, `#{x}` and `$x`. */
export const PLACEHOLDER = String.raw`\$\{[^{}]{0,500}\}|\{\{(?:[^{}]|\{[^{}]{0,500}\}){0,5000}?\}\}|#?\{[^{}\n%#]{0,500}\}|\$[\p{L}_][\p{L}\p{N}_]*`;

const IN_NAME = new RegExp(PLACEHOLDER, "gu");
/** Between quotes, `{2}`, `{a,b}` and `$x` are more likely parts of a pattern. */
const IN_STRING = /[$#]\{[^{}]{0,500}\}|\{\{[^{}]{0,500}\}\}|\{[A-Za-z_][\w.]*\}/g;

/** Where Spark and Hive look a value up. A variable fills it wherever that is. */
const NAMESPACE = /^(?:hivevar|hiveconf|sparkconf|spark|env|system|var):/;

function spelled(placeholder: string): string {
  const label = placeholder.replace(/^[$#]|[{}]/g, "").trim();
  return `\${${placeholder.startsWith("{{") ? withoutHolder(label) : label.replace(NAMESPACE, "")}}`;
}

const unmarked = (text: string): string => (text.includes("{{@") ? text.replace(RELATION_MARK, "$1") : text);

/** Respells every placeholder as `${label}`, the one form that the rest of JoinLens knows. */
export const withHoles = (name: string): string =>
  /[{$]/.test(name) ? unmarked(name).replace(IN_NAME, spelled) : name;
export const stringWithHoles = (text: string): string => unmarked(text).replace(IN_STRING, spelled);

/** The name in a text that is one of dbt's relations and nothing else. */
export const markedRelation = (text: string): string | undefined =>
  text.startsWith("{{@") && unmarked(text) === text.slice(3, -2) ? text.slice(3, -2) : undefined;

export const fillHoles = (text: string, valueFor: (label: string) => string | undefined): string =>
  hasHole(text) ? text.replace(HOLES, (hole) => valueFor(hole.slice(2, -1)) ?? hole) : text;
