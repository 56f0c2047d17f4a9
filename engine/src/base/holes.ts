// A hole is a part of a text that the code does not spell out. Front ends write it as `${label}`.

/** For `replace`, `match`, `matchAll` and `split`. */
export const HOLES = /\$\{[^}]*\}/g;

export const hasHole = (text: string): boolean => text.includes("${");

/** The label of a text that is one hole and nothing else. */
export const holeLabel = (text: string): string | undefined => /^\$\{([^}]*)\}$/.exec(text)?.[1];
