// Tools such as `jq` save a log as one array, or with each event on many lines. A lone CR is no line end either.
const [LINE_FEED, SPACE, QUOTE, BACKSLASH, OPENING_BRACE, CLOSING_BRACE] = [0x0a, 0x20, 0x22, 0x5c, 0x7b, 0x7d];

export const isSpread = (head: string): boolean => /^\s*(?:\[\s*\{|\{[ \r]*\n|\{[^\n\r]*\r\{)/.test(head);

/** Gives a function that turns each chunk of such a file into the lines that Spark wrote. */
export function eventJoiner(): (chunk: Uint8Array) => Buffer {
  const state = { depth: 0, isInString: false, isEscaped: false };
  return (chunk) => {
    // At most every second byte ends an event, and gains a line feed.
    const lines = Buffer.allocUnsafe(chunk.length + (chunk.length >> 1) + 1);
    let length = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] as number;
      if (state.isInString) {
        lines[length++] = byte;
        state.isInString = state.isEscaped || byte !== QUOTE;
        state.isEscaped = !state.isEscaped && byte === BACKSLASH;
        continue;
      }
      if (byte === OPENING_BRACE) state.depth++;
      if (state.depth === 0 || byte <= SPACE) continue;
      lines[length++] = byte;
      state.isInString = byte === QUOTE;
      if (byte === CLOSING_BRACE && --state.depth === 0) lines[length++] = LINE_FEED;
    }
    return lines.subarray(0, length);
  };
}
