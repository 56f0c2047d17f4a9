import { hasHole, holdsSecret, isVariableName, maskCredentials, variablesIn } from "@joinlens/engine/base";
import type { Arguments } from "./expressions";

/** In characters. */
const MAX_LABEL = 200;
/** Of lists in lists, which may hold themselves. */
const MAX_DEPTH = 8;

/** A value that cannot be told. It prints as a hole. */
export class Unknown {
  private constructor(
    private readonly label: string,
    /** The variable that would tell it, or tell more. */
    readonly waitsOn: string | undefined,
  ) {}

  /** The value of a variable that is not set. */
  static variable(name: string): Unknown {
    return isVariableName(name) ? new Unknown(name, name) : Unknown.from(name);
  }

  /** What some code makes of its inputs. Its label is no variable's name. */
  static from(source: string, ...inputs: readonly Value[]): Unknown {
    const waitsOn = inputs.map((input) => awaitedBy(input)).find((name) => name !== undefined);
    const label = maskCredentials(source)
      .replace(/[\s"'`{}$\\←]+/g, "")
      // A binding comment could not spell these.
      .replace(/[=[\]]/g, ":")
      .slice(0, MAX_LABEL);
    return new Unknown(waitsOn ? `${label}←${waitsOn}` : label.endsWith(")") ? label : `${label}…`, waitsOn);
  }

  toString(): string {
    return `\${${this.label}}`;
  }
}

export type Call = Arguments<Value>;
/** Gives `undefined` where it cannot tell its result. */
export type Callable = (call: Call) => Value;

/** An object of the program that renders, such as dbt's `target`. A member that it does not give is unknown. */
export class HostObject {
  constructor(
    readonly member: (name: string) => Value,
    /** What it prints as. */
    readonly text?: () => string,
    readonly call?: Callable,
  ) {}
}

/** A string may hold holes. `undefined` is Jinja's own: the member that a dict lacks. */
export type Value =
  string | number | boolean | null | undefined | Value[] | Map<string, Value> | Unknown | HostObject | Callable;

export const objectOf = (members: Readonly<Record<string, Value>>, text?: () => string): HostObject =>
  new HostObject((name) => (Object.hasOwn(members, name) ? members[name] : undefined), text);

const partsOf = (value: Value): Value[] =>
  Array.isArray(value) ? value : value instanceof Map ? [...value.values()] : [];

function awaitedBy(value: Value, isInside = false): string | undefined {
  if (value instanceof Unknown) return value.waitsOn;
  if (typeof value === "string") return variablesIn(value)[0];
  return isInside
    ? undefined
    : partsOf(value)
        .map((part) => awaitedBy(part, true))
        .find((name) => name !== undefined);
}

/** Whether it is unknown, or a string with an unknown part. */
export const isOpen = (value: Value): boolean =>
  value instanceof Unknown || (typeof value === "string" && hasHole(value));

export function truthOf(value: Value): boolean | undefined {
  if (value instanceof Unknown) return undefined;
  // The hole of a name is taken for a name, and so is not empty.
  return Array.isArray(value) || value instanceof Map ? partsOf(value).length > 0 : Boolean(value);
}

export function equal(a: Value, b: Value, depth = 0): boolean | undefined {
  if (a instanceof Unknown || b instanceof Unknown || depth > MAX_DEPTH) return undefined;
  if (typeof a === "string" && typeof b === "string") return isOpen(a) || isOpen(b) ? undefined : a === b;
  if (a instanceof Map && b instanceof Map) return a.size === 0 || b.size === 0 ? a.size === b.size : undefined;
  if (!Array.isArray(a) || !Array.isArray(b)) return a === b;
  if (a.length !== b.length) return false;
  const differing = a.findIndex((item, index) => equal(item, b[index], depth + 1) !== true);
  return differing < 0 || equal(a[differing], b[differing], depth + 1);
}

/** As Jinja prints it. */
export function textOf(value: Value): string {
  if (value === undefined) return "";
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (value instanceof HostObject && value.text) return value.text();
  if (Array.isArray(value) && partsOf(value).every((item) => typeof item === "string" || typeof item === "number"))
    return `[${value.map((item) => (typeof item === "string" ? `'${item}'` : item)).join(", ")}]`;
  return String(
    typeof value === "string" || typeof value === "number" || value instanceof Unknown ? value : Unknown.from("object"),
  );
}

/** JSON's or YAML's data as a value of its own, with `leaf` in place of each string. Secrets are left unknown. */
export function fromData(data: unknown, leaf: (text: string) => Value = (text) => text, depth = 0): Value {
  if (typeof data === "string") return leaf(data);
  if (data === null || typeof data !== "object") return data as Value;
  if (depth > MAX_DEPTH) return Unknown.from("data");
  if (Array.isArray(data)) return data.map((item) => fromData(item, leaf, depth + 1));
  return new Map(
    Object.entries(data).map(([key, item]) => [
      key,
      typeof item === "string" && holdsSecret(key, item) ? Unknown.from(key) : fromData(item, leaf, depth + 1),
    ]),
  );
}

/** A variable's text as the value that it spells: `false` and `30` are no strings, and `007` is one. */
export function fromText(text: string): Value {
  if (/^(?:true|false)$/i.test(text)) return text.toLowerCase() === "true";
  if (/^-?\d/.test(text) && String(Number(text)) === text) return Number(text);
  if (!/^[[{]/.test(text)) return text;
  try {
    return fromData(JSON.parse(text));
  } catch {
    return text;
  }
}
