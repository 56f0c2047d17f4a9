import { formatBytes } from "@joinlens/engine/base";
import { UnreadableRun } from "../../runs";
import { asBuffer } from "./byte-reader";
import { MAX_EVENT_BYTES, MAX_STRAY_BYTES } from "./limits";

const [LINE_FEED, RETURN, OPENING_BRACE] = [0x0a, 0x0d, 0x7b];
const BYTE_ORDER_MARK = Buffer.from("\uFEFF");
/** Handling a line takes as long as scanning this much, so a file of nothing but short lines meets the limits as soon. */
const LEAST_LINE_BYTES = 256;

export const holdsEvents = (text: string): boolean => /^\uFEFF?\{ ?"Event" ?: ?"/m.test(text);

/** Cuts text into lines, and hands on those that may be events. */
export class EventLines {
  /** Of the lines so far. */
  bytes = 0;
  private strayBytes = 0;
  private longEvents = 0;
  /** The start of a line whose end is still to come. Past the limit, only its length is kept. */
  private open: Buffer[] = [];
  private openBytes = 0;

  constructor(private readonly onEvent: (line: Buffer) => void) {}

  add(bytes: Uint8Array): void {
    const chunk = asBuffer(bytes);
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, start)) {
      if (this.openBytes === 0) this.take(chunk.subarray(start, end));
      else this.close(chunk.subarray(start, end));
      start = end + 1;
    }
    if (start < chunk.length) this.hold(chunk.subarray(start));
  }

  /** A file's last line may lack its line feed. */
  endFile(): void {
    if (this.openBytes > 0) this.close(Buffer.alloc(0));
  }

  notes(): string[] {
    const count = this.longEvents === 1 ? "An event was" : `${this.longEvents} events were`;
    return this.longEvents > 0 ? [`${count} passed over, being longer than ${formatBytes(MAX_EVENT_BYTES)}.`] : [];
  }

  private hold(part: Buffer): void {
    this.openBytes += part.length;
    if (this.openBytes <= MAX_EVENT_BYTES) this.open.push(part);
    else {
      this.open = [];
      this.passOver(part.length);
    }
  }

  private close(end: Buffer): void {
    this.hold(end);
    if (this.openBytes <= MAX_EVENT_BYTES) this.take(Buffer.concat(this.open));
    else {
      this.longEvents++;
      this.passOver(MAX_EVENT_BYTES);
    }
    this.open = [];
    this.openBytes = 0;
  }

  private take(line: Buffer): void {
    const start = line[0] !== OPENING_BRACE && BYTE_ORDER_MARK.equals(line.subarray(0, 3)) ? 3 : 0;
    const bytes = Math.max(line.length, LEAST_LINE_BYTES);
    this.bytes += bytes;
    if (line[start] === OPENING_BRACE) this.onEvent(line.subarray(start, line.at(-1) === RETURN ? -1 : undefined));
    else this.passOver(bytes);
  }

  private passOver(bytes: number): void {
    this.strayBytes += bytes;
    if (this.strayBytes > MAX_STRAY_BYTES)
      throw new UnreadableRun(`What is no event in it passes the limit of ${formatBytes(MAX_STRAY_BYTES)}.`);
  }
}
