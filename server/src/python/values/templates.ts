import { isVariableName } from "@joinlens/engine/base";
import type { Span } from "../../documents/mapped-text";
import { spanOf } from "../../documents/mapping";
import { concat, hole, inEachForm, inserted, mappedOf, slicer, text, textOf } from "./text";
import { labelOf, type Text, type Value } from "./value";
import { variableHole } from "./variables";

/** A value under a format such as `02d`. Only those that leave it as it is, or pad an integer, are followed. */
export function formatted(value: Value | undefined, format: string, label?: string): Text {
  // A field that the code does not fill is a placeholder.
  if (!value) return label && isVariableName(label) ? variableHole(label) : hole(label ?? "");
  const own = value.kind === "native" && value.printed?.(format);
  if (own) return own;
  if (/^(!s|:?[sd]|)$/.test(format)) return textOf(value, label);
  const width = /^:?0(\d)d?$/.exec(format)?.[1];
  if (width && value.kind === "constant") return text(String(value.value).padStart(Number(width), "0"));
  return format === "!r" && value.kind === "text"
    ? concat([text("'"), value, text("'")])
    : hole(label ?? labelOf(value), [value]);
}

interface Syntax {
  readonly field: RegExp;
  /** How code must be written into the template to come out as it is. */
  readonly protect: (code: string) => string;
}

/** Replaces each field. `fill` gives a string for an escape, and nothing to leave the field as it is. */
function filled(template: Text, syntax: Syntax, filler: () => (field: RegExpExecArray) => Text | string | undefined) {
  return inEachForm(template, (form) => {
    const [slice, fill] = [slicer(form, syntax.protect), filler()];
    const parts: Text[] = [];
    let position = 0;
    for (const field of form.text.matchAll(syntax.field)) {
      const value = fill(field);
      if (value === undefined) continue;
      const [start, end] = [field.index, field.index + field[0].length];
      const place = (): Span | undefined => spanOf(mappedOf(slice(start, end)), 0, end - start);
      parts.push(slice(position, start), inserted(typeof value === "string" ? text(value) : value, place));
      position = end;
    }
    return concat([...parts, slice(position)]);
  });
}

const BRACES: Syntax = {
  field: /\{\{|\}\}|\{([^{}!:]*)([^{}]*)\}/g,
  protect: (code) => code.replace(/[{}]/g, "$&$&"),
};

/** `str.format`. `find` takes a field's position or name, with any attributes after it. */
export function formatBraces(template: Text, find: (path: string[]) => Value | undefined): Text {
  return filled(template, BRACES, () => {
    let next = 0;
    return ({ 0: whole, 1: name, 2: format = "", index, input }) => {
      if (name === undefined) return whole[0];
      const path = name.split(/[.[\]]+/).filter((part, position) => part || position === 0);
      const value = find(path.with(0, path[0] || String(next++)));
      if (!value && template.hasHoles && input[index - 1] === "$") return undefined;
      return formatted(value, format, /^\d*$/.test(name) ? undefined : name);
    };
  });
}

const PERCENTS: Syntax = {
  field: /%%|%(?:\((\w+)\))?([-+#\d.]*[sdifr])/g,
  protect: (code) => code.replaceAll("%", "%%"),
};

/** The `%` operator. */
export function formatPercents(template: Text, find: (field: string | number) => Value | undefined): Text {
  return filled(template, PERCENTS, () => {
    let next = 0;
    return ({ 1: name, 2: format }) =>
      format === undefined ? "%" : formatted(find(name ?? next++), format === "r" ? "!r" : format, name);
  });
}

const DOLLARS: Syntax = { field: /\$\$|\$(\w+)|\$\{(\w+)\}/g, protect: (code) => code.replaceAll("$", "$$$$") };

/** `string.Template`. */
export function formatDollars(template: Text, find: (name: string) => Value | undefined): Text {
  return filled(template, DOLLARS, () => ({ 1: bare, 2: braced }) => {
    const name = bare ?? braced;
    return name === undefined ? "$" : formatted(find(name), "", name);
  });
}

const JINJA: Syntax = { field: /\{\{\s*([\w.]+)\s*\}\}/g, protect: (code) => code };

/** Jinja's plain names. Its other tags are left for the SQL parser, which reads them as dbt's. */
export function formatJinja(template: Text, find: (path: string[]) => Value | undefined): Text {
  return filled(
    template,
    JINJA,
    () =>
      ({ 1: name = "" }) =>
        formatted(find(name.split(".")), "", name),
  );
}

/** Finds `mark` as its first group, and passes over the text's holes, whose labels are no part of the real string. */
export const outsideHoles = ({ hasHoles }: Text, mark: string): RegExp =>
  new RegExp(`(${mark.replace(/[^\w\s]/g, "\\$&")})${hasHoles ? String.raw`|\$\{[^}]*\}` : ""}`, "g");

/** `str.replace`. */
export function replaced(value: Text, old: string, replacement: Text): Text {
  const syntax = { field: outsideHoles(value, old), protect: (code: string) => code };
  return filled(value, syntax, () => (found) => (found[1] === undefined ? undefined : replacement));
}
