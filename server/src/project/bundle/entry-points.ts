import { dirname, join } from "node:path";
import { parse, TomlError } from "smol-toml";
import type { Reader } from "../project-files";
import { at, fieldsOf, fileAbove, scalarOf } from "../yaml-file";

/** `"name = package.module:function"`, as `setup.py` lists one. */
const IN_SETUP = /["']([\w.-]+)\s*=\s*([\w.]+):[\w.]+["']/g;

function inPyproject(reader: Reader, path: string): [string, string][] {
  try {
    const data = parse(reader.text(path) ?? "");
    const groups = [
      at(data, "project", "scripts"),
      at(data, "tool", "poetry", "scripts"),
      ...Object.values(fieldsOf(at(data, "project", "entry-points"))),
      ...Object.values(fieldsOf(at(data, "tool", "poetry", "plugins"))),
    ];
    return groups.flatMap((group) =>
      Object.entries(fieldsOf(group)).map(([name, target]): [string, string] => [
        name,
        scalarOf(target)?.split(":")[0]?.trim() ?? "",
      ]),
    );
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    reader.problems.push({
      path,
      message: `JoinLens takes no entry points from this file. Line ${error.line} is not valid TOML.`,
      fatal: false,
    });
    return [];
  }
}

/** The module of each entry point of the wheel that a file belongs to. */
export function entryPointsOf(reader: Reader, path: string): ReadonlyMap<string, string> {
  const file = fileAbove(reader, dirname(path), ["pyproject.toml", "setup.py"]);
  if (file === undefined) return new Map();
  const folder = dirname(file);
  return reader.derive(`entry points ${folder}`, (own) => {
    const inSetup = [...(own.text(join(folder, "setup.py")) ?? "").matchAll(IN_SETUP)];
    return new Map([
      ...inSetup.map(([, name = "", module = ""]) => [name, module] as const),
      ...inPyproject(own, join(folder, "pyproject.toml")),
    ]);
  });
}
