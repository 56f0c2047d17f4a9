import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { folderCircles } from "./folder-circles";
import { forbiddenImports } from "./import-directions";
import { versionLiterals } from "./version-literals";

const root = join(__dirname, "..");

const sources = ["engine/src", "server/src", "client/src"]
  .flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: "utf8" }).map((file) =>
      join(folder, file).replaceAll(sep, "/"),
    ),
  )
  .filter((file) => file.endsWith(".ts") && !/\.test\.ts$|\/testing[/.]/.test(file));

const texts = new Map(sources.map((file) => [file, readFileSync(join(root, file), "utf8")]));
const faults = [
  ...[...texts].flatMap(([file, source]) => [...forbiddenImports(file, source), ...versionLiterals(file, source)]),
  ...folderCircles(texts),
];
for (const fault of faults) console.error(fault);
console.log(
  `${sources.length} files, ${faults.length} imports against the direction, circles or versions outside the profile.`,
);
process.exitCode = faults.length > 0 ? 1 : 0;
