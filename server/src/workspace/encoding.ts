import { isUtf8 } from "node:buffer";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** As a browser reads it: UTF-8, unless a byte-order mark says UTF-16. A byte that fits neither becomes U+FFFD. */
export const decode = (bytes: Uint8Array): string => legacyHookDecode(bytes);

/** Throws for UTF-16 without a mark, in which an analysis would find nothing and report no fault. */
export function requireText(text: string): string {
  if (/\0[^\0]\0/.test(text))
    throw new Error("it holds NUL bytes, as UTF-16 without a byte-order mark does. Save it as UTF-8");
  return text;
}

function encode(text: string, like: Buffer): Buffer {
  const encoding = getBOMEncoding(like);
  if (!encoding) return Buffer.from(text);
  const bytes = Buffer.from(`\uFEFF${text}`, encoding === "utf-8" ? "utf8" : "utf16le");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}

/** Whether some of the bytes cannot be told from their text. */
export const isLossy = (bytes: Buffer): boolean => !isUtf8(bytes) && !encode(decode(bytes), bytes).equals(bytes);

export const isUtf16 = (bytes: Buffer): boolean => getBOMEncoding(bytes)?.startsWith("utf-16") ?? false;

const WORD = /[\w\u0080-\uFFFF]+/g;
const isBeyondAscii = (word: string): boolean => /\W/.test(word);
const wordsBeyondAscii = (text: string): string[] => (text.match(WORD) ?? []).filter(isBeyondAscii);

/**
 * The edited text of a file, in the file's own encoding. Where that is unknown, as with Latin-1, the words beyond ASCII
 * get their saved bytes back. Throws if the edit adds, drops or moves such a word.
 */
export function encodeLike(saved: Buffer, edited: string): Buffer {
  if (!isLossy(saved)) return encode(edited, saved);
  if (isUtf16(saved)) throw new Error("its UTF-16 is damaged, and this edit could not keep it. Save it as UTF-8");
  if (wordsBeyondAscii(decode(saved)).join() !== wordsBeyondAscii(edited).join())
    throw new Error("it is not UTF-8, and this edit adds or moves characters beyond ASCII. Save it as UTF-8");
  const mark = encode("", saved);
  const words = wordsBeyondAscii(saved.toString("latin1", mark.length)).values();
  const restored = edited.replace(WORD, (word) => (isBeyondAscii(word) ? (words.next().value as string) : word));
  return Buffer.concat([mark, Buffer.from(restored, "latin1")]);
}
