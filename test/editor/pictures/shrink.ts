import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { condaEnvironment, findOnPath } from "../../support/conda";

/** Where a PNG's header gives its colour type, and the type of one with a palette. */
const COLOUR_TYPE_OFFSET = 25;
const INDEXED = 3;

/** Gives a folder's new pictures a palette. In full colour they would take up 40% of the VSIX's 2 MB. */
export function shrinkPictures(folder: string) {
  const pngquant =
    findOnPath("pngquant") ??
    join(condaEnvironment("pngquant", ["pngquant"], "put pngquant on the PATH"), "bin", "pngquant");
  const pictures = readdirSync(folder)
    .map((name) => join(folder, name))
    .filter((path) => path.endsWith(".png") && readFileSync(path)[COLOUR_TYPE_OFFSET] !== INDEXED);
  for (const path of pictures) execFileSync(pngquant, ["--nofs", "--speed=1", "--force", "--output", path, path]);
}
