/** The limits that teams commonly set: those of PEP 8 and Black, and two rounder ones. */
const LIMITS = [79, 88, 100, 120] as const;
/** With fewer lines, a file may keep under the tightest limit by chance. */
const TELLING_LINES = 30;

/** The tightest usual limit that a file keeps to. */
export function lineLengthOf(texts: readonly string[]): number {
  let [lines, longest] = [0, 0];
  // Every fix of a menu asks, so the text is not split.
  for (const text of texts) {
    for (let start = 0; start <= text.length; lines++) {
      const found = text.indexOf("\n", start);
      const end = found < 0 ? text.length : found;
      longest = Math.max(longest, end - start);
      start = end + 1;
    }
  }
  return LIMITS.slice(lines < TELLING_LINES ? 1 : 0).find((limit) => longest <= limit) ?? 120;
}

/** Breaks prose into lines of at most `width`, between its words. */
export function filled(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}
