import type { Span } from "../../documents/mapped-text";
import { spanOf } from "../../documents/mapping";
import type { ParsedCell, Range, Statement } from "./nodes";
import { isStatement } from "./pieces";
import { descendantsOf } from "./walk";

export interface Comment {
  /** What follows `joinlens:`. */
  readonly text: string;
  readonly span: Span;
}

/** `name = value`, where the value is a word, a quoted string or an entry in braces. A library says what it means. */
export interface BindingComment {
  readonly name: string;
  readonly value: string;
  readonly span: Span;
}

export interface Comments {
  readonly comments: Comment[];
  readonly bindingComments: Map<Statement, BindingComment[]>;
}

const MARKER = /#\s*joinlens\s*:/gi;
const BINDING = /^\s*(\S+(?=\s+=\s)|[^\s=]+)\s*=\s*(\{.*\}|\{.*|"[^"]*"|'[^']*'|.*\S)/;

/** The statement that a comment stands in or ends the line of, else the next one. */
function statementAt({ code, statements }: ParsedCell, comment: Range): Statement | undefined {
  const lineStart = code.text.lastIndexOf("\n", comment.start) + 1;
  const before = code.text.slice(lineStart, comment.start).trimEnd();
  const position = before.trim() === "" ? comment.start : lineStart + before.length - 1;
  const index = statements.findIndex(({ offset, statement }) => offset + statement.end > position);
  const top = statements[index];
  if (!top) return undefined;
  const offset = position - top.offset;
  const inside = descendantsOf([top.statement], (node) => isStatement(node) || node.kind === "arm").filter(isStatement);
  const holder = inside.findLast(({ start, end }) => start <= offset && offset < end);
  if (holder && (before.trim() !== "" || !("body" in holder))) return holder;
  // Between decorators or parameters, a comment is about the definition.
  const isInHeader = holder?.kind === "function" && offset < (holder.parameters.at(-1) ?? holder.name).end;
  return isInHeader ? holder : inside.find(({ start }) => start > offset);
}

/** The `joinlens:` comments of a file. Several may share a line. */
export function commentsIn(cells: readonly ParsedCell[]): Comments {
  const found: Comments = { comments: [], bindingComments: new Map() };
  for (const cell of cells) {
    for (const range of cell.comments) {
      const written = cell.code.text.slice(range.start, range.end);
      const markers = [...written.matchAll(MARKER)];
      for (const [position, { 0: marker, index }] of markers.entries()) {
        const end = markers[position + 1]?.index ?? written.length;
        const text = written.slice(index + marker.length, end);
        const span = spanOf(cell.code, range.start + index, range.start + end) as Span;
        found.comments.push({ text, span });
        const [, name, value] = BINDING.exec(text.replace(/\s+#.*/, "")) ?? [];
        const statement = name && value && !/^ignore(-file)?\[/.test(name) && statementAt(cell, range);
        if (!statement) continue;
        const comment = { name, value: value.replace(/^(["'])(.*)\1$/, "$2"), span };
        found.bindingComments.set(statement, [...(found.bindingComments.get(statement) ?? []), comment]);
      }
    }
  }
  return found;
}
