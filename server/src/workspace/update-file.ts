import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { causeOf, readBytes, textOf } from "./disk";
import { encodeLike } from "./encoding";

/** The file is as it was. The message is the cause. */
export class FailedWrite extends Error {}

const DRAFT_ENDING = /\.joinlens-[\da-f-]{36}\.tmp$/;

/** Each round lets one writer through, so this is about how many may run at once. */
const MAX_ROUNDS = 500;
const MAX_PAUSE_MS = 50;

function removeOtherDrafts(target: string, own: string): void {
  for (const name of readdirSync(dirname(target))) {
    const isDraft = DRAFT_ENDING.test(name) && name.replace(DRAFT_ENDING, "") === basename(target);
    if (isDraft && name !== basename(own)) rmSync(join(dirname(target), name), { force: true });
  }
}

/**
 * Replaces the file if it still holds `expected`. A writer makes its draft, removes all other drafts, compares, and
 * renames. Of two that overlap, one therefore finds its draft gone or the file changed. Unlike a lock, what a crashed
 * or suspended writer leaves makes nobody wait.
 */
function compareAndSwap(path: string, expected: Buffer | undefined, bytes: Buffer): boolean {
  const target = expected ? realpathSync(path) : path;
  const mode = expected && statSync(target).mode;
  if (expected) accessSync(target, constants.W_OK);
  const draft = `${target}.joinlens-${crypto.randomUUID()}.tmp`;
  try {
    writeFileSync(draft, bytes, { flag: "wx", mode });
    if (mode !== undefined) chmodSync(draft, mode);
    removeOtherDrafts(target, draft);
    const present = readBytes(target);
    if (present && expected ? !present.equals(expected) : present !== expected) return false;
    renameSync(draft, target);
    return true;
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" && (syscall === "chmod" || syscall === "rename")) return false;
    throw error;
  } finally {
    if (existsSync(draft)) rmSync(draft, { force: true });
  }
}

/**
 * Gives `change` the file's text, or nothing where there is no file, and saves the `text` that it returns. It is asked
 * again if another process wrote meanwhile. The file holds either its old text or the new, whatever fails, and keeps its
 * encoding, its mode and a link to it. Throws `RefusedFile` or `FailedWrite`.
 */
export async function updateFile<Result extends { readonly text: string }>(
  path: string,
  change: (text: string | undefined) => Result,
): Promise<Result> {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const saved = readBytes(path);
    const before = saved && textOf(saved);
    const result = change(before);
    try {
      if (result.text === before) return result;
      if (compareAndSwap(path, saved, encodeLike(saved ?? Buffer.alloc(0), result.text))) return result;
    } catch (error) {
      throw new FailedWrite(causeOf(error));
    }
    await sleep(Math.random() * MAX_PAUSE_MS);
  }
  throw new FailedWrite("other programs keep changing it");
}
