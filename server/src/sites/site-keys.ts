// A site's key is a hash of the code that it stands in and of the calls that led there. It holds no offset, so an edit
// elsewhere leaves it as it was. Sites with one key take that key's origins in turn: a clash costs work, and is never wrong.

export type SiteKey = number;

/** A longer line is cut to this many characters on either side of the site. */
const LINE_REACH = 120;

/** Keys stay small integers, which V8 does not box. */
export const mixKey = (key: SiteKey, part: number): SiteKey => (Math.imul(key, 1_000_003) ^ part) & 0x3fffffff;

export function textKey(key: SiteKey, text: string, start = 0, end = text.length): SiteKey {
  let mixed = 0;
  for (let index = start; index < end; index++) mixed = (mixed * 31 + text.charCodeAt(index)) & 0xffffff;
  return mixKey(key, mixed);
}

/** Adds the line that holds `offset`. */
export function lineKey(key: SiteKey, text: string, offset: number): SiteKey {
  const from = Math.max(offset - LINE_REACH, 0);
  const around = text.slice(from, offset + LINE_REACH);
  const end = around.indexOf("\n", offset - from);
  return textKey(key, around, around.lastIndexOf("\n", offset - from - 1) + 1, end < 0 ? around.length : end);
}
