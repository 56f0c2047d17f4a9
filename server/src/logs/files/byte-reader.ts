export type Chunks = AsyncIterable<Uint8Array>;

export const asBuffer = ({ buffer, byteOffset, length }: Uint8Array): Buffer => Buffer.from(buffer, byteOffset, length);

/** Takes exact numbers of bytes from a stream of chunks. */
export class ByteReader {
  private readonly source: AsyncIterator<Uint8Array>;
  private held: Buffer = Buffer.alloc(0);

  constructor(chunks: Chunks) {
    this.source = chunks[Symbol.asyncIterator]();
  }

  /** They are fewer only at the end. */
  async peek(length: number): Promise<Buffer> {
    const parts: Uint8Array[] = [this.held];
    for (let size = this.held.length; size < length; ) {
      const { done, value } = await this.source.next();
      if (done) break;
      parts.push(value);
      size += value.length;
    }
    if (parts.length > 1) this.held = Buffer.concat(parts);
    return this.held.subarray(0, length);
  }

  /** Nothing where the stream ends before that many. */
  async take(length: number): Promise<Buffer | undefined> {
    const bytes = await this.peek(length);
    this.held = this.held.subarray(bytes.length);
    return bytes.length === length ? bytes : undefined;
  }

  async *rest(): AsyncGenerator<Uint8Array> {
    if (this.held.length > 0) yield this.held;
    for (let next = await this.source.next(); !next.done; next = await this.source.next()) yield next.value;
  }

  async close(): Promise<void> {
    await this.source.return?.();
  }
}
