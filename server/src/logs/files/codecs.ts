// Spark's four codecs, gzip and UTF-16, each told by its first bytes. A stream that is cut off gives what lies before the cut.
import { pipeline, Readable } from "node:stream";
import { constants, createGunzip } from "node:zlib";
import { MB } from "@joinlens/engine/base";
import { snappyUncompress } from "hyparquet";
import { decompressLz4Raw } from "hyparquet-compressors/src/lz4.js";
import { UnreadableRun } from "../../runs";
import { ByteReader, type Chunks } from "./byte-reader";

/** Compressed bytes that cannot be decoded. What came before them is sound. */
export class DamagedBytes extends Error {}

/** Spark's blocks have 32 kB unless a setting says otherwise. */
const MAX_BLOCK_BYTES = 8 * MB;
/** A log that Spark has compressed may have been gzipped for its download, and no more is to be expected. */
const MAX_LAYERS = 3;

function expect(isSound: boolean): asserts isSound {
  if (!isSound) throw new DamagedBytes();
}

/** The libraries throw plain errors at bytes that make no sense. */
function decodedBlock(decode: () => Uint8Array): Uint8Array {
  try {
    return decode();
  } catch {
    throw new DamagedBytes();
  }
}

async function* zstd(input: ByteReader): Chunks {
  const decoder = new (await import("zstddec/stream")).ZSTDDecoder();
  await decoder.init();
  const chunks = input.rest();
  let ahead = await chunks.next();
  let isTaken = false;
  // On damaged bytes the decoder gives empty blocks for ever. On sound ones, each step takes at least a byte.
  let stepsLeft = 0;
  // The decoder cannot wait for its input, but takes at most one chunk for each block. So one is always read ahead.
  function* readAhead(): Generator<Uint8Array> {
    while (!ahead.done) {
      isTaken = true;
      stepsLeft = ahead.value.length;
      yield ahead.value;
    }
  }
  try {
    for (const block of decoder.decodeStreaming(readAhead())) {
      if (block.length > 0) yield block;
      else expect(stepsLeft-- > 0);
      if (isTaken) ahead = await chunks.next();
      isTaken = false;
    }
  } catch (error) {
    // It also throws where the last frame is not closed, as in every log that is still being written.
    if (!ahead.done || error instanceof DamagedBytes) throw error;
  }
}

const LZ4_MAGIC = "LZ4Block";
const LZ4_STORED = 0x10;

/** The blocks of lz4-java's `LZ4BlockOutputStream`. */
async function* lz4(input: ByteReader): Chunks {
  for (let header = await input.take(21); header; header = await input.take(21)) {
    const [packedBytes, bytes] = [header.readUInt32LE(9), header.readUInt32LE(13)];
    expect(header.toString("latin1", 0, 8) === LZ4_MAGIC && packedBytes <= bytes && bytes <= MAX_BLOCK_BYTES);
    const packed = await input.take(packedBytes);
    if (!packed) return;
    if ((header.readUInt8(8) & 0xf0) === LZ4_STORED) {
      if (bytes > 0) yield packed;
      continue;
    }
    // The library does not tell how much it wrote. Text holds no NUL, so one spare byte shows it.
    const block = decodedBlock(() => decompressLz4Raw(packed, bytes + 1));
    expect(block.indexOf(0, bytes - 1) === bytes);
    yield block.subarray(0, bytes);
  }
}

function snappyBlock(packed: Buffer): Uint8Array {
  const lengthBytes = packed.subarray(0, packed.findIndex((byte) => byte < 0x80) + 1);
  const bytes = lengthBytes.reduceRight((sofar, byte) => sofar * 0x80 + (byte & 0x7f), 0);
  expect(bytes > 0 && bytes <= MAX_BLOCK_BYTES);
  const block = new Uint8Array(bytes);
  snappyUncompress(packed, block);
  return block;
}

/** The blocks of snappy-java's `SnappyOutputStream`. */
async function* snappy(input: ByteReader): Chunks {
  await input.take(16);
  for (let header = await input.take(4); header; header = await input.take(4)) {
    expect(header.readUInt32BE() <= MAX_BLOCK_BYTES);
    const packed = await input.take(header.readUInt32BE());
    if (!packed) return;
    yield decodedBlock(() => snappyBlock(packed));
  }
}

/** No library for LZF is still kept. A control byte under 32 starts a literal run, and any other a back reference. */
function lzfBlock(packed: Buffer, bytes: number): Uint8Array {
  const block = new Uint8Array(bytes);
  let [from, to] = [0, 0];
  const nextByte = (): number => packed[from++] ?? 0;
  while (from < packed.length && to < bytes) {
    const control = nextByte();
    if (control < 32) {
      for (const end = to + control + 1; to < end; ) block[to++] = nextByte();
      continue;
    }
    const end = to + 2 + (control >> 5) + (control >> 5 === 7 ? nextByte() : 0);
    let earlier = to - ((control & 31) << 8) - nextByte() - 1;
    expect(earlier >= 0);
    while (to < end) block[to++] = block[earlier++] as number;
  }
  expect(from === packed.length && to === bytes);
  return block;
}

/** The chunks of compress-lzf's `LZFOutputStream`. */
async function* lzf(input: ByteReader): Chunks {
  for (let header = await input.take(5); header; header = await input.take(5)) {
    const type = header.readUInt8(2);
    expect(header.toString("latin1", 0, 2) === "ZV" && type <= 1);
    const body = await input.take(header.readUInt16BE(3) + 2 * type);
    if (!body) return;
    expect(body.length > 0);
    yield type === 0 ? body : lzfBlock(body.subarray(2), body.readUInt16BE());
  }
}

async function* gzip(input: ByteReader): Chunks {
  const gunzip = createGunzip({ finishFlush: constants.Z_SYNC_FLUSH, chunkSize: MB / 4 });
  try {
    // An error also ends the iteration, so the callback has nothing to do.
    yield* pipeline(Readable.from(input.rest(), { objectMode: false }), gunzip, () => {});
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code?.startsWith("Z_") ? new DamagedBytes() : error;
  }
}

/** Windows PowerShell saves a command's output as UTF-16. */
const utf16 = (encoding: "utf-16le" | "utf-16be") =>
  async function* (input: ByteReader): Chunks {
    const decoder = new TextDecoder(encoding);
    for await (const chunk of input.rest()) yield Buffer.from(decoder.decode(chunk, { stream: true }));
  };

const CODECS: readonly (readonly [magic: string, decode: (input: ByteReader) => Chunks])[] = [
  ["\x28\xb5\x2f\xfd", zstd],
  [LZ4_MAGIC, lz4],
  ["\x82SNAPPY\0", snappy],
  ["ZV\0", lzf],
  ["ZV\x01", lzf],
  ["\x1f\x8b", gzip],
  ["\xff\xfe", utf16("utf-16le")],
  ["\xfe\xff", utf16("utf-16be")],
];

/** A file's bytes as UTF-8 text. Throws `DamagedBytes` where they stop making sense. */
export async function* decoded(chunks: Chunks, layers = 0): Chunks {
  const input = new ByteReader(chunks);
  try {
    const start = (await input.peek(8)).toString("latin1");
    const [, decode] = CODECS.find(([magic]) => start.startsWith(magic)) ?? [];
    if (decode && layers === MAX_LAYERS)
      throw new UnreadableRun(`It is compressed more than ${MAX_LAYERS} times over.`);
    yield* decode ? decoded(decode(input), layers + 1) : input.rest();
  } finally {
    await input.close();
  }
}
