import { createTwoFilesPatch } from "diff";
import { causeOf, readBytes } from "../workspace/disk";
import { encodeLike, isUtf16 } from "../workspace/encoding";
import { updateFile } from "../workspace/update-file";
import { shownPath } from "./terminal";
import { Failure } from "./usage";

/** Of the bytes, so that the patch applies. Patch tools take no UTF-16, so that is shown as text. */
function patchOf(path: string, saved: Buffer, before: string, after: string): Buffer {
  const name = shownPath(path);
  const patch = (old: string, next: string): string =>
    createTwoFilesPatch(`a/${name}`, `b/${name}`, old, next).replace(/^=+\n/, "");
  if (isUtf16(saved)) return Buffer.from(patch(before, after));
  return Buffer.from(patch(saved.toString("latin1"), encodeLike(saved, after).toString("latin1")), "latin1");
}

/** Saves the fixed file, or prints it or its diff. Every byte outside the edit stays as it was saved. */
export async function outputFix(
  path: string,
  before: string,
  after: string,
  { write, diff }: { write?: boolean; diff?: boolean },
): Promise<void> {
  try {
    if (write) {
      await updateFile(path, (present) => {
        if (present !== before) throw new Error("it changed while the fix was made");
        return { text: after };
      });
    } else {
      const saved = readBytes(path) ?? Buffer.alloc(0);
      process.stdout.write(diff ? patchOf(path, saved, before, after) : encodeLike(saved, after));
    }
  } catch (error) {
    throw new Failure(
      `Cannot ${write ? "write" : "fix"} ${shownPath(path)}: ${causeOf(error)}. The file is as it was.`,
    );
  }
}
