import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { formatBytes, MB } from "@joinlens/engine/base";
import { type FileContent, type FolderEntry, RefusedFile } from "../documents/document";
import type { TextUnit } from "../documents/mapped-text";
import { decode, isLossy, requireText } from "./encoding";

/** Notebooks carry their outputs, so this stands far above any real code. */
export const MAX_FILE_BYTES = 256 * MB;

const CAUSES: Readonly<Record<string, string>> = {
  EACCES: "permission denied",
  EPERM: "permission denied",
  EISDIR: "it is a folder",
  ELOOP: "its symbolic links form a loop",
  ENOENT: "there is no such file or folder",
  ENOSPC: "the disk is full",
  EROFS: "the file system is read-only",
};

/** Why a file operation failed, in words. */
export const causeOf = (error: unknown): string =>
  CAUSES[(error as NodeJS.ErrnoException).code ?? ""] ?? (error as Error).message;

const refusal = (error: unknown): RefusedFile => new RefusedFile(`Cannot read this file: ${causeOf(error)}.`);

/** Nothing where there is no such file. Throws `RefusedFile` for one that cannot be read. */
export function readBytes(path: string): Buffer | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) return undefined;
    if (stats.size > MAX_FILE_BYTES) throw new Error(`it is larger than the limit of ${formatBytes(MAX_FILE_BYTES)}`);
    return readFileSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
    throw refusal(error);
  }
}

export function textOf(bytes: Buffer): string {
  try {
    return requireText(decode(bytes));
  } catch (error) {
    throw refusal(error);
  }
}

export function readText(path: string): string | undefined {
  const bytes = readBytes(path);
  return bytes && textOf(bytes);
}

export function readFromDisk(path: string): FileContent | undefined {
  const text = readText(path);
  return text === undefined ? undefined : { text };
}

/** By name. A link counts as what it leads to, and one that leads nowhere is left out. */
export function entriesOnDisk(folder: string): FolderEntry[] {
  const attempt = <Item>(read: () => Item[]): Item[] => {
    try {
      return read();
    } catch {
      // It is missing, or closed to us.
      return [];
    }
  };
  return attempt(() => readdirSync(folder, { withFileTypes: true }))
    .flatMap((entry) =>
      attempt(() => {
        const target = entry.isSymbolicLink() ? statSync(join(folder, entry.name)) : entry;
        return [{ name: entry.name, isFolder: target.isDirectory() }];
      }),
    )
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** An editor that shows a file's stray bytes as U+FFFD also saves them as that. `text` is what it shows. */
export function savingDamages({ path, text }: TextUnit): boolean {
  const bytes = text.includes("\uFFFD") ? readBytes(path) : undefined;
  return bytes !== undefined && isLossy(bytes);
}
