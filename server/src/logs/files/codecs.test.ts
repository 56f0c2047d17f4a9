import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { FileText } from "./find-log";

// The fixtures are this text, written through Spark 4.1's own codec classes and flushed five times.
const TEXT = Array.from(
  { length: 400 },
  (_, n) => `{"Event":"Sample","n":${n},"text":"${"abcdefghij".repeat(n % 40)}"}\n`,
).join("");

const fixture = (codec) => readFileSync(new URL(`fixtures/sample.${codec}`, import.meta.url));
const PACKED = {
  zstd: fixture("zstd"),
  lz4: fixture("lz4"),
  snappy: fixture("snappy"),
  lzf: fixture("lzf"),
  gzip: gzipSync(TEXT),
};

async function read(bytes, chunkBytes = 1000) {
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes);
  }
  const file = new FileText(chunks());
  const parts = [];
  for await (const part of file.rest()) parts.push(part);
  return { text: Buffer.concat(parts).toString(), isDamaged: file.isDamaged };
}

describe.each(Object.entries(PACKED))("%s", (_, packed) => {
  test.each([1, 7, 1000, 1e6])("is decoded from chunks of %d bytes", async (chunkBytes) => {
    expect(await read(packed, chunkBytes)).toEqual({ text: TEXT, isDamaged: false });
  });

  test("is decoded when it has been gzipped as well", async () => {
    expect((await read(gzipSync(packed))).text).toBe(TEXT);
  });

  test("gives what lies before a cut", async () => {
    for (let end = 16; end < packed.length; end += 97) {
      const { text, isDamaged } = await read(packed.subarray(0, end));
      expect([TEXT.startsWith(text), isDamaged]).toEqual([true, false]);
    }
    expect((await read(packed.subarray(0, -40))).text.length).toBeGreaterThan(TEXT.length / 2);
  });
});

test.each(["zstd", "lz4", "snappy", "lzf"])("%s ends where its bytes are damaged, and says so", async (codec) => {
  const half = PACKED[codec].subarray(0, PACKED[codec].length >> 1);
  const { text, isDamaged } = await read(Buffer.concat([half, Buffer.alloc(200_000, 0xee)]));
  expect(isDamaged).toBe(true);
  expect(text.length).toBeLessThan(TEXT.length);
});

test("gzip with a wrong checksum is damaged", async () => {
  expect((await read(Buffer.concat([PACKED.gzip.subarray(0, -8), Buffer.alloc(8)]))).isDamaged).toBe(true);
});

test.each([
  ["little", Buffer.from("\uFEFFé😀 text", "utf16le")],
  ["big", Buffer.from("\uFEFFé😀 text", "utf16le").swap16()],
])("UTF-16 with a %s-endian mark becomes UTF-8", async (_, bytes) => {
  expect((await read(bytes, 3)).text).toBe("é😀 text");
});

test("endless layers of compression are refused", async () => {
  await expect(read(gzipSync(gzipSync(gzipSync(gzipSync(TEXT)))))).rejects.toThrow("compressed more than 3 times");
});
