// A site's key is a hash of the code that it stands in and of the calls that led there. It holds no offset, so an edit
// elsewhere leaves it as it was. Sites with one key take that key's origins in turn: a clash costs work, and is never wrong.

export type SiteKey = number;

/** A longer line is cut to this many characters on either side of the site. */
const LINE_REACH = 120;

/** Keys stay small integers, which V8 does not box. */
export const mixKey = (key: SiteKey, part: number): SiteKey => (Math.imul(key, 1_000_003) ^ part) & 0x3fffffff;

export function textKey(key: SiteKey, text: string, start = 0, end = text.length): SiteKey {
  let mixed = key;
  for (let index = start; index < end; index++) mixed = mixKey(mixed, text.charCodeAt(index));
  return mixed;
}

/** Adds the line that holds `offset`. */
export function lineKey(key: SiteKey, text: string, offset: number): SiteKey {
  const [least, most] = [Math.max(offset - LINE_REACH, 0), Math.min(offset + LINE_REACH, text.length)];
  let [start, end] = [offset, offset];
  while (start > least && text[start - 1] !== "\n") start--;
  while (end < most && text[end] !== "\n") end++;
  return textKey(key, text, start, end);
}
