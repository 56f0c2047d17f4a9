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

/** These start and end with a node that is read, so their own range need not be asked for. */
const SPANNED = new Set(["call", "attribute", "binary_operator", "keyword_argument"]);

interface NamedType {
  readonly name: string;
  readonly convert: Converter;
  readonly leaf: boolean;
  readonly spanned: boolean;
}

type NodeType = NamedType | { readonly token: string } | "unread";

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
      else
        type = cursor.nodeIsNamed
          ? { name, convert, leaf: LEAVES.has(name), spanned: SPANNED.has(name) }
          : { token: name };
      this.types.set(id, type);
    }
    return type;
  }

  /**
   * Converts from the leaves up, in a loop, since a long chain of calls is as deep as it is long. Each use of the cursor
   * is a costly call into WebAssembly.
   */
  private convertChildren(cursor: TreeCursor, text: string): Piece[] {
    const parents: { type: NamedType; siblings: Piece[]; start: number | undefined }[] = [];
    let pieces: Piece[] = [];
    // The start of the first of the pieces, and the end of the last node that was read.
    let start: number | undefined;
    let end = 0;
    if (!cursor.gotoFirstChild()) return pieces;
    for (;;) {
      const type = this.typeAt(cursor);
      if (type !== "unread" && "token" in type) pieces.push(type.token);
      else if (type !== "unread") {
        const known = type.leaf || type.name === "string" ? cursor.startIndex : undefined;
        // A string with no prefix has no holes.
        const isLeaf = type.leaf || (known !== undefined && /["']/.test(text.charAt(known)));
        if (!isLeaf && cursor.gotoFirstChild()) {
          parents.push({ type, siblings: pieces, start });
          pieces = [];
          start = undefined;
          continue;
        }
        const own = known ?? cursor.startIndex;
        start ??= own;
        end = cursor.endIndex;
        pieces.push(type.convert([], own, end, text));
      }
      while (!cursor.gotoNextSibling()) {
        const parent = parents.pop();
        if (!parent) return pieces;
        cursor.gotoParent();
        const own: number = parent.type.spanned && start !== undefined ? start : cursor.startIndex;
        if (!parent.type.spanned) end = cursor.endIndex;
        parent.siblings.push(parent.type.convert(pieces, own, end, text));
        pieces = parent.siblings;
        start = parent.start ?? own;
      }
    }
  }
}
