/** The text that positions count in: a whole file, or one cell of a JSON notebook. */
export interface TextUnit {
  readonly path: string;
  /** Counts all of a JSON notebook's cells, from 1. */
  readonly cell?: number;
  readonly text: string;
  /** Set on a cell once the editor is known to show its notebook as JSON. */
  embedding?: Embedding;
}

/** How a cell lies in the strings of its notebook's JSON. */
export interface Embedding {
  readonly file: TextUnit;
  toFile(edits: readonly TextEdit[]): readonly TextEdit[];
  /** The place in the file of each offset of the cell. */
  offsets?: readonly number[];
}

/** UTF-16 offsets into a unit. */
export interface Span {
  readonly unit: TextUnit;
  readonly start: number;
  readonly end: number;
}

export interface TextEdit extends Span {
  readonly text: string;
}

/**
 * Turns code into the source text that stands for it at some place: escaped for a Python literal, with `# MAGIC` after
 * each line break, with the file's line ending. Gives nothing where the code cannot be written there.
 */
export type Encoder = (code: string) => string | undefined;

export interface Segment {
  /** Its place in the mapped text. */
  readonly start: number;
  readonly end: number;
  /** Character for character where the lengths agree. Otherwise only its ends map, as for an escape or a hole. */
  readonly source: Span | undefined;
  /** Absent where nothing may be edited, as in the value of an f-string's hole. One literal's segments share one. */
  readonly encode: Encoder | undefined;
}

/** Code, and where each piece of it stands in the user's files. The segments are in order and cover the text. */
export interface MappedText {
  readonly text: string;
  readonly segments: readonly Segment[];
}
