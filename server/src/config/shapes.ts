import { closestTo, maskCredentials } from "@joinlens/engine/base";
import { Unreadable } from "./amounts";
import { type Entry, isNull, type Range, type ScalarNode, type YamlNode } from "./yaml-node";

export type Complain = (range: Range, message: string) => void;

export type JsonSchema = Readonly<Record<string, unknown>>;

/** What a part of the config looks like: enough to complete it, explain it and describe it in JSON Schema. */
export type Form =
  | { readonly kind: "value"; readonly label: string; readonly json: JsonSchema; readonly choices?: readonly string[] }
  | { readonly kind: "record"; readonly fields: Fields; readonly shortFor?: string }
  | ({ readonly kind: "map"; readonly of: Shape<unknown> } & MapOptions)
  | { readonly kind: "list"; readonly of: Shape<unknown> };

export interface Shape<Value> {
  readonly form: Form;
  /** Gives nothing for what it had to complain of. `name` is the field's, for messages. */
  read(node: YamlNode, name: string, complain: Complain): Value | undefined;
}

export interface Field<Value = unknown> {
  readonly shape: Shape<Value>;
  readonly summary: string;
}

export type Fields = Readonly<Record<string, Field>>;

/** A record's fields as read, and where each is written. */
export type Read<Of extends Fields> = {
  readonly [Name in keyof Of]?: Of[Name] extends Field<infer Value> ? Value : never;
} & { readonly at: { readonly [Name in keyof Of]?: Entry }; readonly node: YamlNode };

const MAX_QUOTED_LENGTH = 60;

export const field = <Value>(shape: Shape<Value>, summary: string): Field<Value> => ({ shape, summary });

/** A user's text, short and on one line, for a message. */
export function quote(text: string): string {
  const line = maskCredentials(text).replace(/\s+/g, " ");
  return `\`${line.length > MAX_QUOTED_LENGTH ? `${line.slice(0, MAX_QUOTED_LENGTH)}…` : line}\``;
}

/** Reads a scalar's text, or complains with the reason. */
export function parsed<Value>(
  node: ScalarNode,
  name: string,
  result: Value | Unreadable,
  complain: Complain,
): Value | undefined {
  if (!(result instanceof Unreadable)) return result;
  complain(node, `${quote(`${name}: ${node.text}`)} ${result.why}.`);
  return undefined;
}

export function value<Value>(
  form: Omit<Extract<Form, { kind: "value" }>, "kind">,
  parse: (text: string, node: ScalarNode) => Value | Unreadable,
): Shape<Value> {
  return {
    form: { kind: "value", ...form },
    read(node, name, complain) {
      if (node.kind === "scalar") return parsed(node, name, parse(node.text, node), complain);
      complain(node, `${quote(name)} takes one value (${form.label}), not a ${node.kind}.`);
      return undefined;
    },
  };
}

/** Field names count in any letter case, and with `_` or `-` between their words. */
export const foldName = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, "");

const fieldNamed = (fields: Fields, written: string): string | undefined =>
  Object.hasOwn(fields, written) ? written : Object.keys(fields).find((name) => foldName(name) === foldName(written));

/** Keys that are equal after this name the same entry of such a record or map. */
export const foldKey = (form: Form | undefined, key: string): string =>
  form?.kind === "map" ? form.fold(key) : foldName(key);

/** What stands under a key of a record or a map. */
export function fieldUnder(form: Form | undefined, key: string): Partial<Field> | undefined {
  if (form?.kind === "record") return form.fields[fieldNamed(form.fields, key) ?? ""];
  if (form?.kind !== "map") return undefined;
  return form.known?.[fieldNamed(form.known, key) ?? ""] ?? { shape: form.of };
}

function unknownField(written: string, owner: string, fields: Fields): string {
  const [beforeColon = ""] = written.split(":");
  if (beforeColon !== written && fieldNamed(fields, beforeColon))
    return `${quote(written)} needs a space after its colon.`;
  const names = Object.keys(fields);
  const nearest = closestTo(written, names);
  const advice = nearest ? `Did you mean \`${nearest}\`?` : `It may have ${names.join(", ")}.`;
  return `${quote(owner)} has no field ${quote(written)}. ${advice}`;
}

/** `shortFor` names the field that a lone value stands for. */
export function record<Of extends Fields>(fields: Of, shortFor?: keyof Of & string): Shape<Read<Of>> {
  return {
    form: { kind: "record", fields, shortFor },
    read(node, owner, complain) {
      const at: Record<string, Entry> = {};
      const result: Record<string, unknown> = { at, node };
      if (node.kind === "map") {
        for (const entry of node.entries) {
          const name = fieldNamed(fields, entry.key.text);
          if (name === undefined) complain(entry.key, unknownField(entry.key.text, owner, fields));
          else if (at[name]) complain(entry.key, `${quote(owner)} has \`${name}\` twice. The first one counts.`);
          else {
            at[name] = entry;
            if (!isNull(entry.value)) result[name] = fields[name]?.shape.read(entry.value, name, complain);
          }
        }
      } else if (node.kind === "scalar" && shortFor && !isNull(node)) {
        result[shortFor] = fields[shortFor]?.shape.read(node, owner, complain);
      } else if (!isNull(node)) {
        const [first] = Object.keys(fields);
        complain(node, `${quote(owner)} takes fields, each written like \`${first}: …\`.`);
        return undefined;
      }
      return result as Read<Of>;
    },
  };
}

export interface NamedEntry<Value> {
  readonly key: ScalarNode;
  /** Absent where it could not be read. */
  readonly value: Value | undefined;
}

export interface MapOptions {
  /** What the keys name, such as "table". */
  readonly keys: string;
  /** Keys that are equal after this are the same. */
  readonly fold: (key: string) => string;
  /** The keys that can be offered and explained. */
  readonly known?: Fields;
}

/** Entries under names of the user's choosing, with their values left for the caller to read as `of`. */
export function entriesAs(of: Shape<unknown>, { keys, fold, known }: MapOptions): Shape<Entry[]> {
  return {
    form: { kind: "map", keys, of, fold, known },
    read(node, name, complain) {
      if (node.kind !== "map") {
        complain(node, `${quote(name)} takes one \`${keys}: …\` on each line, with no dash before it.`);
        return undefined;
      }
      const seen = new Set<string>();
      return node.entries.filter(({ key }) => {
        const folded = fold(key.text);
        if (!seen.has(folded)) return seen.add(folded);
        complain(key, `The ${keys} ${quote(key.text)} is listed twice. The first one counts.`);
        return false;
      });
    },
  };
}

export function mapOf<Value>(of: Shape<Value>, options: MapOptions): Shape<NamedEntry<Value>[]> {
  const { form, read } = entriesAs(of, options);
  return {
    form,
    read: (node, name, complain) =>
      read(node, name, complain)?.map(({ key, value }) => ({ key, value: of.read(value, key.text, complain) })),
  };
}

/** One item may stand for a list of it. A list with an unreadable item says something else than was meant, so it goes too. */
export function listOf<Value>(of: Shape<Value>): Shape<Value[]> {
  return {
    form: { kind: "list", of },
    read(node, name, complain) {
      const items = (node.kind === "list" ? node.items : [node]).map((item) => of.read(item, name, complain));
      return items.every((item) => item !== undefined) ? items : undefined;
    },
  };
}

/** What a field takes, in a few words. */
export function labelOf(form: Form): string {
  if (form.kind === "value") return form.label;
  if (form.kind === "list")
    return form.of.form.kind === "value" ? `list of ${form.of.form.label.replace(/sh$/, "she")}s` : "list";
  return form.kind === "map" ? `one entry for each ${form.keys}` : "fields";
}
