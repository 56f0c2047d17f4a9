/** Of brackets and operators. A deeper expression is unread. */
const MAX_DEPTH = 100;

export interface Arguments<Item = Expression> {
  readonly args: readonly Item[];
  readonly keywords: ReadonlyMap<string, Item>;
}

type Form =
  | { readonly kind: "literal"; readonly value: string | number | boolean | null }
  | { readonly kind: "name"; readonly name: string }
  | { readonly kind: "list"; readonly items: readonly Expression[] }
  | { readonly kind: "dict"; readonly entries: readonly (readonly [Expression, Expression])[] }
  /** `a.b` and `a["b"]`, which Jinja takes alike. */
  | { readonly kind: "member"; readonly object: Expression; readonly key: Expression }
  | { readonly kind: "slice"; readonly object: Expression; readonly from?: Expression; readonly to?: Expression }
  | ({ readonly kind: "call"; readonly callee: Expression } & Arguments)
  | ({ readonly kind: "filter" | "test"; readonly name: string; readonly input: Expression } & Arguments)
  | { readonly kind: "not"; readonly operand: Expression }
  | { readonly kind: "binary"; readonly operator: string; readonly left: Expression; readonly right: Expression }
  | { readonly kind: "if"; readonly test: Expression; readonly body: Expression; readonly otherwise?: Expression }
  | { readonly kind: "unread" };

export type Expression = Form & { readonly source: string };

const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\d+(?:\.\d+)?|[\p{L}_][\p{L}\p{N}_]*|\*\*|\/\/|[=!<>]=|\S/gsu;
const NAME = /^[\p{L}_]/u;
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t", "\\": "\\", "'": "'", '"': '"' };
const CONSTANTS = new Map(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
);
/** Loosest first. */
const LEVELS = [["or"], ["and"], ["==", "!=", "<", "<=", ">", ">=", "in"], ["+", "-"], ["~"], ["*", "/", "//", "%"]];
const COMPARISONS = 2;

const UNREADABLE = Symbol("unreadable");

class Parser {
  private readonly tokens: RegExpExecArray[];
  private index = 0;
  private depth = 0;

  constructor(private readonly text: string) {
    this.tokens = [...text.matchAll(TOKEN)];
  }

  /** `a, b` is a tuple without its brackets. */
  whole(): Expression {
    const items = [this.expression()];
    while (this.accept(",")) items.push(this.expression());
    if (this.peek() !== "") throw UNREADABLE;
    return items.length === 1 ? (items[0] as Expression) : this.since(0, { kind: "list", items });
  }

  private peek(ahead = 0): string {
    return this.tokens[this.index + ahead]?.[0] ?? "";
  }

  private next(): string {
    return this.tokens[this.index++]?.[0] ?? "";
  }

  private accept(token: string): boolean {
    const found = this.peek() === token;
    if (found) this.index++;
    return found;
  }

  private expect(token: string): void {
    if (!this.accept(token)) throw UNREADABLE;
  }

  private deepen(): void {
    if (++this.depth > MAX_DEPTH) throw UNREADABLE;
  }

  private since(first: number, form: Form): Expression {
    return { ...form, source: this.text.slice(this.tokens[first]?.index, this.tokens[this.index]?.index).trim() };
  }

  private separated<Item>(closer: string, read: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.accept(closer)) {
      items.push(read());
      if (this.peek() !== closer) this.expect(",");
    }
    return items;
  }

  private expression(): Expression {
    const { index: first, depth } = this;
    this.deepen();
    let body = this.binary(0);
    if (this.accept("if")) {
      const test = this.binary(0);
      body = this.since(first, {
        kind: "if",
        test,
        body,
        otherwise: this.accept("else") ? this.expression() : undefined,
      });
    }
    this.depth = depth;
    return body;
  }

  private binary(level: number): Expression {
    const [first, operators] = [this.index, LEVELS[level]];
    if (!operators) return this.operand();
    if (level === COMPARISONS && this.accept("not")) {
      this.deepen();
      return this.since(first, { kind: "not", operand: this.binary(level) });
    }
    let left = this.binary(level + 1);
    for (;;) {
      const isNegated = level === COMPARISONS && this.peek(1) === "in" && this.accept("not");
      if (!operators.includes(this.peek())) return left;
      this.deepen();
      left = this.since(first, { kind: "binary", operator: this.next(), left, right: this.binary(level + 1) });
      if (isNegated) left = this.since(first, { kind: "not", operand: left });
    }
  }

  private operand(): Expression {
    const { index: first, depth } = this;
    let operand = this.atom();
    for (let longer = this.suffixed(operand); longer; longer = this.suffixed(operand)) {
      this.deepen();
      operand = this.since(first, longer);
    }
    this.depth = depth;
    return operand;
  }

  private atom(): Expression {
    const [first, token] = [this.index, this.next()];
    const made = (form: Form): Expression => this.since(first, form);
    if (/^\d/.test(token)) return made({ kind: "literal", value: Number(token) });
    if (/^["']./s.test(token)) {
      const value = token.slice(1, -1).replace(/\\(.)/gs, (whole, char: string) => ESCAPES[char] ?? whole);
      return made({ kind: "literal", value });
    }
    const value = CONSTANTS.get(token);
    if (value !== undefined) return made({ kind: "literal", value });
    if (NAME.test(token)) return made({ kind: "name", name: token });
    if (token === "-") {
      this.deepen();
      const left = { kind: "literal", value: 0, source: "" } as const;
      return made({ kind: "binary", operator: "-", left, right: this.atom() });
    }
    if (token === "{") return made({ kind: "dict", entries: this.separated("}", () => this.entry()) });
    if (token !== "(" && token !== "[") throw UNREADABLE;
    const items = this.separated(token === "(" ? ")" : "]", () => this.expression());
    const isGroup = token === "(" && items.length === 1 && this.peek(-2) !== ",";
    return isGroup ? (items[0] as Expression) : made({ kind: "list", items });
  }

  private entry(): [Expression, Expression] {
    const key = this.expression();
    this.expect(":");
    return [key, this.expression()];
  }

  private suffixed(input: Expression): Form | undefined {
    if (this.peek() === "(") return { kind: "call", callee: input, ...this.arguments() };
    if (this.accept("[")) return this.subscript(input);
    if (this.accept("|")) return { kind: "filter", name: this.next(), input, ...this.arguments() };
    if (this.accept(".")) {
      const source = this.next();
      const value = NAME.test(source) ? source : Number(source);
      return { kind: "member", object: input, key: { kind: "literal", value, source } };
    }
    if (!this.accept("is")) return undefined;
    const isNegated = this.accept("not");
    const test = { kind: "test", name: this.next().toLowerCase(), input, ...this.arguments() } as const;
    return isNegated ? { kind: "not", operand: { ...test, source: input.source } } : test;
  }

  private subscript(object: Expression): Form {
    const from = this.peek() === ":" ? undefined : this.expression();
    if (from && this.accept("]")) return { kind: "member", object, key: from };
    this.expect(":");
    const to = this.peek() === "]" ? undefined : this.expression();
    this.expect("]");
    return { kind: "slice", object, from, to };
  }

  private arguments(): Arguments {
    const [args, keywords] = [[] as Expression[], new Map<string, Expression>()];
    if (!this.accept("(")) return { args, keywords };
    this.separated(")", () => {
      if (this.peek(1) !== "=") return args.push(this.expression());
      const name = this.next();
      this.next();
      return keywords.set(name, this.expression());
    });
    return { args, keywords };
  }
}

/** What is half-typed, or beyond the syntax that is known here, is `unread`. */
export function parseExpression(text: string): Expression {
  try {
    return new Parser(text).whole();
  } catch (error) {
    if (error !== UNREADABLE) throw error;
    return { kind: "unread", source: text.trim() };
  }
}
