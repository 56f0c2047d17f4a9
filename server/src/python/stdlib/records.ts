import { attributesOf } from "../interpreter";
import { dictOfKeywords, itemsOf } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { type FunctionHandler, functions } from "../values/native";
import { likelyText, textOf } from "../values/text";
import { Store } from "../values/undo-log";
import { type Class, callable, NONE, unknown, type Value } from "../values/value";

const recordClass: FunctionHandler = ({ args: [type] }) => {
  const mark = (value: Value = NONE): Value => {
    if (value.kind === "class") value.style = "record";
    return value;
  };
  return type ? mark(type) : callable((call) => mark(call.args[0]));
};

function namedTuple(call: Invocation, name: Value | undefined, names: Value | undefined): Value {
  const fields = likelyText(names)?.split(/[\s,]+/) ?? itemsOf(names).items.map((field) => textOf(field).text);
  const type: Class = {
    kind: "class",
    name: likelyText(name) ?? "tuple",
    mro: [],
    members: new Store(),
    fields: new Map(fields.map((field) => [field, { at: call.at }])),
    style: "record",
  };
  type.mro.push(type);
  return type;
}

const field: FunctionHandler = (call, fallback) => {
  const factory = call.keywords.get("default_factory") ?? call.keywords.get("factory");
  return fallback ?? (factory ? call.invoke(factory) : unknown("field"));
};

const asDict: FunctionHandler = (call, record) =>
  record?.kind === "instance" ? attributesOf(record) : call.unfollowed("asdict");

const replace: FunctionHandler = (call, record) => {
  if (record?.kind !== "instance") return call.unfollowed("replace");
  const members = new Store();
  for (const [name, value] of [...record.members, ...call.keywords]) members.set(name, value);
  return { ...record, members };
};

/** Classes that are made from their fields. */
export const RECORDS = new Map([
  ...functions("collections", { "namedtuple(typename, field_names)": namedTuple }),
  ...["dataclasses", "attr", "attrs"].flatMap((module) => [
    ...functions(module, {
      "dataclass define frozen s()": recordClass,
      "field ib(default)": field,
      "asdict(obj)": asDict,
      "replace evolve(obj)": replace,
    }),
  ]),
  ...functions("pydantic", { "Field(default)": field }),
  ...functions("pydantic_settings", { "SettingsConfigDict()": ({ keywords }) => dictOfKeywords(keywords) }),
  ...functions("pydantic.dataclasses", { "dataclass()": recordClass }),
]);
