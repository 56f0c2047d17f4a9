import type { MappedText } from "../../documents/mapped-text";
import { spanOf } from "../../documents/mapping";
import { withoutHolder } from "../../jinja";
import type { FrontEndContext } from "../../sites/front-end";
import type { Range, Script } from "../syntax/nodes";
import { withHoles } from "../syntax/placeholders";

const DIRECTIVE = /^(?:--|\/\*)\s*joinlens\s*:(.*)/is;
const BINDING = /^\s*((?:\{\{[^{}]*\}\}|[^\s=[{]|\{(?!\{))+)\s*=\s*(\S.*?)\s*$/s;

/** One key for a name however its placeholders are spelt: `${x}`, `{{ x }}` and `x` are alike. */
export const bindingKey = (name: string): string =>
  withHoles(withoutHolder(name))
    .replace(/[`${}\s'"…]/g, "")
    .toLowerCase();

function readComment(code: MappedText, { start, end }: Range, context: FrontEndContext): void {
  const comment = code.text.slice(start, end);
  const text = DIRECTIVE.exec(comment.startsWith("/*") ? comment.slice(0, -2).trimEnd() : comment)?.[1];
  const span = text === undefined ? undefined : spanOf(code, start, end);
  if (text === undefined || !span) return;
  context.noteComment(text, span);
  const [, written, table] = BINDING.exec(text) ?? [];
  if (!written || !table) return;
  const name = written.replace(/[`${}]/g, "");
  const key = table.startsWith("{") ? context.declareTable(name, table, span) : table.replace(/^(["'])(.*)\1$/, "$2");
  context.session.declared.bindings.set(bindingKey(written), key);
}

/** Returns a function that reads the `joinlens:` comments not yet read, up to the end of the line at an offset. */
export function commentReader(
  code: MappedText,
  { comments }: Script,
  context: FrontEndContext,
): (upTo: number) => void {
  let next = 0;
  return (upTo) => {
    for (let comment = comments[next]; comment; comment = comments[++next]) {
      if (comment.start > upTo && /[^ \t;]/.test(code.text.slice(upTo, comment.start))) return;
      readComment(code, comment, context);
    }
  };
}
