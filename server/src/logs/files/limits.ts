import { formatBytes, GB, MB } from "@joinlens/engine/base";
import { UnreadableRun } from "../../runs";

/** In a folder or a zip. */
export const MAX_FILES = 10_000;
export const MAX_PLAN_BYTES = 32 * MB;
/** A longer event is passed over, since parsing it would take several times its size. */
export const MAX_EVENT_BYTES = 48 * MB;
/** What is no event: stray lines, and events past their limit. */
export const MAX_STRAY_BYTES = 512 * MB;

const MAX_LOG_BYTES = 100 * GB;
/** Real logs shrink up to about 50 times. */
const MAX_EXPANSION = 200;
/** This much is read in seconds, however well it was compressed. */
const ALWAYS_READ_BYTES = 2 * GB;

export function checkExpansion(bytes: number, storedBytes: number): void {
  if (bytes > MAX_LOG_BYTES) throw new UnreadableRun(`It holds more than the limit of ${formatBytes(MAX_LOG_BYTES)}.`);
  if (bytes > ALWAYS_READ_BYTES && bytes > MAX_EXPANSION * storedBytes)
    throw new UnreadableRun(
      `It expands to over ${formatBytes(ALWAYS_READ_BYTES)} and over ${MAX_EXPANSION} times its size, which is past the limit.`,
    );
}
