import { formatBytes } from "@joinlens/engine/base";
import { UnreadableRun } from "../../runs";
import { asBuffer } from "./byte-reader";
import { MAX_EVENT_BYTES, MAX_STRAY_BYTES } from "./limits";
import { eventJoiner, isSpread } from "./spread-events";

const [LINE_FEED, RETURN, OPENING_BRACE] = [0x0a, 0x0d, 0x7b];
/** A byte-order mark or an indent, in Latin-1. */
const BEFORE_EVENT = /^(?:\xEF\xBB\xBF)?[ \t]*/;
/** Handling a line takes as long as scanning this much, so a file of nothing but short lines meets the limits as soon. */
const LEAST_LINE_BYTES = 512;
/** Hardly any of Spark's events is as short as this, so these count for more, and a flood of them ends sooner. */
const TINY_EVENT = { bytes: 100, countsAs: 2048 };

const SPARKS_EVENT = /"Event" ?: ?"(?:SparkListener|org\.apache\.spark\.|DBCEvent)/;

/** `head` is a file's start. Code that quotes an event is no log, so a line must be an object from its first column. */
export const holdsEvents = (head: string): boolean =>
  isSpread(head)
    ? SPARKS_EVENT.test(head)
    : head
        .trimStart()
        .split("\n", 10_000)
        .some((line) => line.startsWith("{") && SPARKS_EVENT.test(line));

/** Cuts text into lines, and hands on those that may be events. */
export class EventLines {
  /** Of the lines so far. */
  bytes = 0;
  private strayBytes = 0;
  private longEvents = 0;
  /** The start of a line whose end is still to come. Past the limit, only its length is kept. */
  private open: Buffer[] = [];
  private openBytes = 0;
  private join: ((chunk: Uint8Array) => Buffer) | undefined;

  constructor(private readonly onEvent: (line: Buffer) => void) {}

  startFile(head: string): void {
    this.join = isSpread(head) ? eventJoiner() : undefined;
  }

  add(bytes: Uint8Array): void {
    const chunk = this.join?.(bytes) ?? asBuffer(bytes);
    this.bytes += Math.max(0, bytes.length - chunk.length);
    if (chunk.length === 0) this.passOver(bytes.length);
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
    const start = line[0] === OPENING_BRACE ? 0 : (BEFORE_EVENT.exec(line.toString("latin1", 0, 40))?.[0].length ?? 0);
    const bytes = Math.max(line.length, LEAST_LINE_BYTES);
    this.bytes += line[start] === OPENING_BRACE && line.length < TINY_EVENT.bytes ? TINY_EVENT.countsAs : bytes;
    if (line[start] === OPENING_BRACE) this.onEvent(line.subarray(start, line.at(-1) === RETURN ? -1 : undefined));
    else this.passOver(bytes);
  }

  private passOver(bytes: number): void {
    this.strayBytes += bytes;
    if (this.strayBytes > MAX_STRAY_BYTES)
      throw new UnreadableRun(`What is no event in it passes the limit of ${formatBytes(MAX_STRAY_BYTES)}.`);
  }
}
