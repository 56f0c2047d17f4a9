// The files of a folder or a zip, to be read as streams.
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { MB } from "@joinlens/engine/base";
import { getFileNameLowLevel, openPromise, type ZipFile } from "yauzl";
import { UnreadableRun } from "../../runs";
import { sum } from "../../runs/figures";
import type { Chunks } from "./byte-reader";
import { DamagedBytes } from "./codecs";
import { checkExpansion, MAX_FILES } from "./limits";

export interface StoredFile {
  /** From the folder or zip that was named, with `/` between its parts. */
  readonly name: string;
  /** As `read` gives them. */
  readonly bytes: number;
  /** What it takes on disk, which is less in a zip. */
  readonly storedBytes: number;
  read(): Chunks;
}

export const sizeOf = (files: readonly StoredFile[], field: "bytes" | "storedBytes"): number =>
  sum(files.map((file) => file[field]));

export const fileOnDisk = (path: string, name: string, bytes: number): StoredFile => ({
  name,
  bytes,
  storedBytes: bytes,
  read: () => createReadStream(path, { highWaterMark: MB / 4 }),
});

/** Checksums, and what macOS adds to a zip. */
const isStray = (name: string): boolean => /(^|\/)(\.|__MACOSX(\/|$))|\.crc$/.test(name);

const tooManyFiles = (): UnreadableRun =>
  new UnreadableRun(`It holds more than the limit of ${MAX_FILES.toLocaleString("en-US")} files. Name the log itself.`);

/** Links to folders are not followed. Without `isWanted`, subfolders are listed too. */
export async function filesInFolder(root: string, isWanted?: (name: string) => boolean): Promise<StoredFile[]> {
  const files: StoredFile[] = [];
  const folders = [""];
  for (const folder of folders) {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
      const name = folder + entry.name;
      if (isStray(name) || isWanted?.(name) === false) continue;
      if (files.length + folders.length > MAX_FILES) throw tooManyFiles();
      if (entry.isDirectory() && !isWanted) folders.push(`${name}/`);
      // A link may lead nowhere.
      const stats = await stat(join(root, name)).catch(() => undefined);
      if (stats?.isFile()) files.push(fileOnDisk(join(root, name), name, stats.size));
    }
  }
  return files;
}

async function membersOf(zip: ZipFile): Promise<StoredFile[]> {
  if (zip.entryCount > MAX_FILES) throw tooManyFiles();
  const files: StoredFile[] = [];
  for await (const entry of zip.eachEntry()) {
    // The library would refuse a whole zip for a name such as `/log`, which is harmless as nothing is unpacked.
    const name = getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, false);
    const { uncompressedSize: bytes, compressedSize: storedBytes } = entry;
    if (name.endsWith("/") || isStray(name.replace(/^(?:\.\.?\/)+/, ""))) continue;
    if (entry.isEncrypted()) throw new UnreadableRun("The zip has a password. Unpack it first.");
    if (![0, 8].includes(entry.compressionMethod))
      throw new UnreadableRun("The zip is packed with another method than Deflate. Unpack it first.");
    async function* read(): Chunks {
      try {
        yield* await zip.openReadStreamPromise(entry);
      } catch {
        throw new DamagedBytes();
      }
    }
    files.push({ name, bytes, storedBytes, read });
  }
  // Members may share their bytes, so that each alone stays within the limit.
  checkExpansion(sizeOf(files, "bytes"), zip.fileSize);
  return files;
}

/** Nothing is unpacked to disk. The members can be read until `use` has ended. */
export async function withZip<Result>(path: string, use: (files: StoredFile[]) => Promise<Result>): Promise<Result> {
  const damaged = (error: unknown): never => {
    throw error instanceof UnreadableRun
      ? error
      : new UnreadableRun("The zip is incomplete or damaged. Download it again.");
  };
  const zip = await openPromise(path, { autoClose: false, decodeStrings: false }).catch(damaged);
  try {
    return await use(await membersOf(zip).catch(damaged));
  } finally {
    zip.close();
  }
}
