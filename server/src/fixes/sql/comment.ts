/**
 * What could end a comment or nest in it, read as a hint, open a placeholder or a quote, or make a program that strips
 * `--` comments cut off the closing mark.
 */
const UNSAFE = /[^\p{L}\p{N} _.,:=@/()[\]-]|-(?=-)|:(?=\w)/gu;

/** Whether a comment can hold the text just as it is. */
export const fitsComment = (text: string): boolean => text.search(UNSAFE) < 0;

/** The only kind of comment that is written into SQL. Programs join a query's lines, after which `--` hides the rest. */
export function sqlComment(text: string): string {
  // Many jobs cut a script into statements at every semicolon.
  return `/* ${text.replaceAll(";", ", and").replaceAll("%", " percent").replace(UNSAFE, "_")} */`;
}
