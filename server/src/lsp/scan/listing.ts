import { RefusedFile, type Source } from "../../documents/document";
import type { Service } from "../../service/service";
import { readText } from "../../workspace/disk";
import { searchFiles } from "../../workspace/find-files";

export const MAX_LISTED_FILES = 20_000;

/** The files that JoinLens reads in these folders. It waits for `giveWay` after each step. */
export async function listFiles(
  folders: readonly string[],
  service: Service,
  giveWay: () => Promise<void>,
): Promise<string[]> {
  const paths: string[] = [];
  for (const folder of folders) {
    for (const found of searchFiles(folder, (path) => service.configFor(path))) {
      if (typeof found === "string" && paths.push(found) === MAX_LISTED_FILES) return paths;
      await giveWay();
    }
  }
  return paths;
}

/** For a quick look at a file. `open` is the editor's text of it. Empty where it cannot be read. */
export function roughText(path: string, open: Source | undefined): string {
  if (open) return "text" in open ? open.text : open.cells.map(({ text }) => text).join("\n");
  try {
    return readText(path) ?? "";
  } catch (error) {
    if (error instanceof RefusedFile) return "";
    throw error;
  }
}
