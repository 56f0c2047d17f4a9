import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { Language, Parser, type Tree, type TreeCursor } from "web-tree-sitter";
import { EXPRESSION_CONVERTERS } from "./convert-expressions";
import { STATEMENT_CONVERTERS, statementsOf } from "./convert-statements";
import type { Statement } from "./nodes";
import type { Converter, Piece } from "./pieces";

/** The build puts the wasm files beside the bundle. Run from source, they are in their packages. */
function wasmFile(inPackage: string): string {
  const beside = join(__dirname, basename(inPackage));
  return existsSync(beside) ? beside : createRequire(__filename).resolve(inPackage);
}

let loading: Promise<Parser> | undefined;

export function loadTreeSitter(): Promise<Parser> {
  loading ??= (async () => {
    await Parser.init({ locateFile: () => wasmFile("web-tree-sitter/web-tree-sitter.wasm") });
    const language = await Language.load(readFileSync(wasmFile("tree-sitter-python/tree-sitter-python.wasm")));
    return new Parser().setLanguage(language);
  })();
  return loading;
}

/** Literals are read from the source, so nothing about these needs to be asked of the parser. */
const UNREAD = new Set(["string_start", "string_content", "string_end", "comment", "line_continuation"]);
const LEAVES = new Set(["identifier", "integer", "float", "none", "true", "false"]);

type NodeType = { readonly token: string } | { readonly convert: Converter; readonly leaf: boolean } | "unread";

/** A string with no prefix has no holes, and each step of the cursor is a costly call into WebAssembly. */
function isPlainString({ convert }: { convert: Converter }, cursor: TreeCursor, text: string): boolean {
  return convert === EXPRESSION_CONVERTERS.string && /["']/.test(text.charAt(cursor.startIndex));
}

/** Turns text into plain statements. */
export class StatementParser {
  private readonly types = new Map<number, NodeType>();

  constructor(private readonly parser: Parser) {}

  accepts(text: string): boolean {
    return this.withTree(text, (tree) => !tree.rootNode.hasError);
  }

  /** With `tolerant`, it gives what can be saved from text that has errors. */
  parse(text: string, tolerant: boolean): Statement[] | undefined {
    return this.withTree(text, (tree) => {
      if (!tolerant && tree.rootNode.hasError) return undefined;
      const cursor = tree.walk();
      try {
        return statementsOf(this.convertChildren(cursor, text));
      } finally {
        cursor.delete();
      }
    });
  }

  private withTree<Result>(text: string, use: (tree: Tree) => Result): Result {
    const tree = this.parser.parse(text) as Tree;
    try {
      return use(tree);
    } finally {
      tree.delete();
    }
  }

  private typeAt(cursor: TreeCursor): NodeType {
    const id = cursor.nodeTypeId;
    let type = this.types.get(id);
    if (!type) {
      const name = cursor.nodeType;
      const group: Converter = (pieces, start, end) => ({ kind: "group", start, end, type: name, pieces });
      const convert = EXPRESSION_CONVERTERS[name] ?? STATEMENT_CONVERTERS[name] ?? group;
      if (UNREAD.has(name)) type = "unread";
      else type = cursor.nodeIsNamed ? { convert, leaf: LEAVES.has(name) } : { token: name };
      this.types.set(id, type);
    }
    return type;
  }

  /** Converts from the leaves up, in a loop, since a long chain of calls is as deep as it is long. */
  private convertChildren(cursor: TreeCursor, text: string): Piece[] {
    const parents: { convert: Converter; siblings: Piece[] }[] = [];
    let pieces: Piece[] = [];
    if (!cursor.gotoFirstChild()) return pieces;
    for (;;) {
      const type = this.typeAt(cursor);
      if (type !== "unread") {
        if ("token" in type) pieces.push(type.token);
        else if (!type.leaf && !isPlainString(type, cursor, text) && cursor.gotoFirstChild()) {
          parents.push({ convert: type.convert, siblings: pieces });
          pieces = [];
          continue;
        } else pieces.push(type.convert([], cursor.startIndex, cursor.endIndex, text));
      }
      while (!cursor.gotoNextSibling()) {
        const parent = parents.pop();
        if (!parent) return pieces;
        cursor.gotoParent();
        parent.siblings.push(parent.convert(pieces, cursor.startIndex, cursor.endIndex, text));
        pieces = parent.siblings;
      }
    }
  }
}
