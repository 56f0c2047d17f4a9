import type { Frame } from "@joinlens/engine/analyzer";
import type { Invocation } from "../values/invocation";
import { type Handler, type Methods, methods } from "../values/native";
import type { DataFrame, Value } from "../values/value";

export type Step = (frame: Frame, call: Invocation, ...args: (Value | undefined)[]) => Frame;

/** Methods that make one DataFrame from another. */
export function steps(table: Readonly<Record<string, Step>>): Methods<DataFrame> {
  const handlers = Object.entries(table).map(([signature, step]): [string, Handler<DataFrame>] => [
    signature,
    (self, call, ...args) => {
      const other = args[0]?.kind === "frame" ? args[0] : undefined;
      return { kind: "frame", frame: step(self.frame, call, ...args), guess: self.guess ?? other?.guess };
    },
  ]);
  return methods(Object.fromEntries(handlers));
}
