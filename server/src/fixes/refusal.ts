import type { Phrase } from "@joinlens/engine/base";
import type { TextEdit } from "../documents/mapped-text";
import type { EditsOrRefusal } from "./fix-context";

class CannotWrite extends Error {
  constructor(readonly reason: Phrase) {
    super("A fix was refused outside `attempt`.");
  }
}

/** Gives up the fix that is being written, from any depth. */
export function refuse(reason: Phrase): never {
  throw new CannotWrite(reason);
}

export function attempt(write: () => readonly TextEdit[]): EditsOrRefusal {
  try {
    return { edits: write() };
  } catch (error) {
    if (error instanceof CannotWrite) return { refused: error.reason };
    throw error;
  }
}
