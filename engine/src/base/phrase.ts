import { maskCredentials } from "./credentials";
import type { Origin } from "./origin";

/** Plain words, a piece of code or a user's name, or the line of an origin. Renderers escape all three. */
export type PhrasePart = string | { readonly code: string } | { readonly at: Origin };

/** A sentence kept as data, so that each surface can escape names and link lines in its own way. */
export type Phrase = readonly PhrasePart[];

export const code = (text: string): PhrasePart => ({ code: maskCredentials(text) });

/** Reads as "line 14", with the file or cell where that differs from the reader's. */
export const lineOf = (origin: Origin): PhrasePart => ({ at: origin });

export function phrase(words: TemplateStringsArray, ...values: readonly (number | PhrasePart | Phrase)[]): Phrase {
  const parts: PhrasePart[] = [];
  for (let index = 0; index < words.length; index++) {
    const value = values[index];
    if (words[index]) parts.push(words[index] as string);
    if (Array.isArray(value)) parts.push(...value);
    else if (typeof value === "number") parts.push(String(value));
    else if (value) parts.push(value as PhrasePart);
  }
  return parts;
}

/** "a", "a and b", "a, b and c". */
export function listOf(items: readonly (PhrasePart | Phrase)[]): Phrase {
  return items.flatMap((item, index) => {
    if (index === 0) return item;
    return [index === items.length - 1 ? " and " : ", ", item].flat();
  });
}

export function plainText(text: Phrase, nameLine: (origin: Origin) => string): string {
  return text
    .map((part) => {
      if (typeof part === "string") return part;
      return "code" in part ? `\`${part.code}\`` : nameLine(part.at);
    })
    .join("");
}

/** For a function that gives either a result or the reason why there is none. */
export const isPhrase = (value: object): value is Phrase => Array.isArray(value);
