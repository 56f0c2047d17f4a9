import type { Origin } from "../base";
import type { Call } from "../logical";
import { UNKNOWN } from "../spark";
import { type Frame, type FrameColumn, frameColumn, frameOver } from "./frame";
import { resolve } from "./resolve";
import { generatedFields } from "./typing/function-types";
import type { Term } from "./unresolved";

export interface GeneratorOptions {
  /** The names of its columns, if the code gives any. */
  readonly names?: readonly string[];
  readonly qualifier?: string;
  readonly outer?: boolean;
}

export function generated(
  input: Frame,
  call: Call,
  options: GeneratorOptions,
  origin: Origin,
): { frame: Frame; added: FrameColumn[] } {
  const fields = generatedFields(call);
  const names = options.names?.length ? options.names : fields.map((field) => field.name);
  const attributes = names.map((name, index) =>
    input.session.attributes.make(name, fields[index]?.type ?? UNKNOWN, origin),
  );
  for (const attribute of attributes) input.session.listedTables.defined(attribute);
  const added = attributes.map((attribute) => ({
    ...frameColumn(attribute),
    qualifier: options.qualifier ? [options.qualifier] : [],
  }));
  const generator = { ...call, name: call.name.replace(/_outer$/, "") };
  const outer = options.outer === true || generator.name !== call.name;
  return {
    frame: frameOver(
      input,
      { kind: "generate", child: input.plan, generator, outer, added: attributes, origin },
      added,
    ),
    added,
  };
}

/** `LATERAL VIEW`, or a generator in `FROM`: the input's columns, then the generator's. */
export function lateralView(input: Frame, generator: Term, options: GeneratorOptions, origin: Origin): Frame {
  const expr = resolve(input, generator);
  const call: Call = expr.kind === "call" ? expr : { kind: "call", name: "unknown", args: [expr], type: UNKNOWN };
  return generated(input, call, options, origin).frame;
}
