import { basename, posix, win32 } from "node:path";
import { URI } from "vscode-uri";
import { CONFIG_FILE } from "../config/config";

/** How one kind of system spells files. Editors, imports and watchers may each spell the same file differently. */
export interface PathStyle {
  readonly platform: NodeJS.Platform;
  fromUri(uri: string): string;
  toUri(path: string): string;
  /** Equal for all spellings of one file. */
  key(path: string): string;
}

const folded = (path: string): string => path.normalize("NFC").toLowerCase();

const LINUX: PathStyle = {
  platform: "linux",
  fromUri: (uri) => posix.resolve(URI.parse(uri).path),
  toUri: (path) => URI.from({ scheme: "file", path }).toString(),
  key: (path) => path,
};

const WINDOWS: PathStyle = {
  platform: "win32",
  fromUri(uri) {
    const { authority, path } = URI.parse(uri);
    const local = path.replace(/^\/([a-z]):/i, (_, drive: string) => `${drive.toLowerCase()}:`);
    return win32.resolve(authority ? `//${authority}${path}` : local);
  },
  toUri: (path) => URI.file(path.replaceAll("\\", "/")).toString(),
  key: (path) => folded(win32.normalize(path)),
};

export function pathStyle(platform: NodeJS.Platform = process.platform): PathStyle {
  if (platform === "win32") return WINDOWS;
  return platform === "darwin" ? { ...LINUX, platform, key: folded } : LINUX;
}

export const isConfig = (path: string): boolean => basename(path) === CONFIG_FILE;
