/** Tells SQL's code from its comments and strings, in any dialect and without parsing. The client bundles it too. */

/** An unclosed one runs to the end, since the text may stop at the cursor. */
const ENCLOSED = new RegExp(
  [
    /--.*|^[ \t]*#.*|\{#[\s\S]*?(?:#\}|$(?![\s\S]))|\/\*/,
    // A backslash escapes in Spark but not in Postgres, whose `ESCAPE '\'` must not turn the rest inside out.
    /'[^'\\\n]*(?:\\.[^'\\\n]*)*'|'[^']*'?|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|"[^"]*"?|`[^`]*`?/,
    /(?<![\w$])(\$\w*\$)[\s\S]*?(?:\1|$(?![\s\S]))/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gm",
);

/** Block comments nest, in Spark as in Postgres. */
function blockCommentEnd(text: string, start: number): number {
  const marks = /\/\*(?!\+)|\*\//g;
  marks.lastIndex = start + 2;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(text);
    if (!mark) return text.length;
    depth += mark[0] === "*/" ? -1 : 1;
  }
  return marks.lastIndex;
}

export interface SqlText {
  /** The text with a space for each comment, and only the quotes of each string and quoted name. */
  readonly code: string;
  /** The comments with their markers. Hints are among them. */
  readonly comments: readonly string[];
  /** The comment, string or quoted name in which the text ends, unless code follows the last of them. */
  readonly tail: string | undefined;
}

export function splitSql(text: string): SqlText {
  const comments: string[] = [];
  let [code, position, last] = ["", 0, ""];
  ENCLOSED.lastIndex = 0;
  for (let match = ENCLOSED.exec(text); match; match = ENCLOSED.exec(text)) {
    if (match[0] === "/*") ENCLOSED.lastIndex = blockCommentEnd(text, match.index);
    last = text.slice(match.index, ENCLOSED.lastIndex);
    const quote = /^['"`$]/.exec(last)?.[0];
    if (!quote) comments.push(last);
    code += text.slice(position, match.index) + (quote?.repeat(2) ?? " ");
    position = ENCLOSED.lastIndex;
  }
  return { code: code + text.slice(position), comments, tail: last && position === text.length ? last : undefined };
}
