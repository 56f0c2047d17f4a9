export interface Range {
  readonly start: number;
  readonly end: number;
}

/** Always the text as written: what `4.0` or `007` means depends on the field, and no digit may be lost. */
export interface ScalarNode extends Range {
  readonly kind: "scalar";
  readonly text: string;
  readonly quoted: boolean;
}

export interface Entry {
  readonly key: ScalarNode;
  readonly value: YamlNode;
  /** Where the entry ends in the text. The value of an alias lies elsewhere, at its anchor. */
  readonly end: number;
  /** Its text, where that alone decides what it holds. */
  readonly source?: string;
}

export interface MapNode extends Range {
  readonly kind: "map";
  readonly flow: boolean;
  readonly entries: readonly Entry[];
  /** The entries that stand in the map itself, with `<<` in place of those that it brings. */
  readonly own: readonly Entry[];
}

export interface ListNode extends Range {
  readonly kind: "list";
  readonly flow: boolean;
  readonly items: readonly YamlNode[];
}

/** YAML with its aliases followed and its merge keys merged. */
export type YamlNode = ScalarNode | MapNode | ListNode;

/** A use of an anchor. */
export interface AliasUse extends Range {
  readonly target: YamlNode;
}

/** The text is not YAML, or is past a limit. */
export class YamlError extends Error {
  constructor(
    message: string,
    readonly range: Range,
  ) {
    super(message);
  }
}

export const moved = ({ start, end }: Range, by: number): Range => ({ start: start + by, end: end + by });

export const emptyAt = (offset: number): ScalarNode => ({
  kind: "scalar",
  text: "",
  quoted: false,
  start: offset,
  end: offset,
});

export const isNull = (node: YamlNode): boolean =>
  node.kind === "scalar" && !node.quoted && node.text.length <= 4 && /^(?:|~|null|Null|NULL)$/.test(node.text);
