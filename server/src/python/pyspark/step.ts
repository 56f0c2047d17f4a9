import type { Frame } from "@joinlens/engine/analyzer";
import type { Invocation } from "../values/invocation";
import { type Handler, type Methods, methods } from "../values/native";
import type { Value } from "../values/value";
import { frameValue } from "./as-frame";
import { DataFrame } from "./dataframe";

export type Step = (frame: Frame, call: Invocation, ...args: (Value | undefined)[]) => Frame;

/** Methods that make one DataFrame from another. */
export function steps(table: Readonly<Record<string, Step>>): Methods<DataFrame> {
  const handlers = Object.entries(table).map(([signature, step]): [string, Handler<DataFrame>] => [
    signature,
    (self, call, ...args) => {
      const other = args[0] instanceof DataFrame ? args[0] : undefined;
      return frameValue(step(self.frame, call, ...args), self.guess ?? other?.guess);
    },
  ]);
  return methods(Object.fromEntries(handlers));
}
