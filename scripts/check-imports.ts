import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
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

const faults = sources.flatMap((file) => {
  const source = readFileSync(join(root, file), "utf8");
  return [...forbiddenImports(file, source), ...versionLiterals(file, source)];
});
for (const fault of faults) console.error(fault);
console.log(`${sources.length} files, ${faults.length} imports against the direction or versions outside the profile.`);
process.exitCode = faults.length > 0 ? 1 : 0;
