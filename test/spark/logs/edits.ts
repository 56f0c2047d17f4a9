import { Random } from "../judge/generator/random";
import type { Recording, TrueJoin } from "./recording";

/** Each changes the plan, or what the code says, and leaves every join on the line that it had. */
const EDITS: readonly (readonly [RegExp, string])[] = [
  [/spark\.table\("shop\.sales"\)/g, '$&.filter("cents > 150")'],
  [/\.join\(customers, /g, ".join(F.broadcast(customers), "],
  [/FROM shop\.sales f$/gm, "FROM (SELECT * FROM shop.sales WHERE cents > 150) f"],
  [/'paid'/g, "'open'"],
  [/\bresult_(\d+)/g, "final_$1"],
];

/** The job as its author has left it some days after the run, and the lines that the run's joins have now. */
export function editedSince({ name, files, executions }: Recording, seed: number) {
  const random = new Random(seed);
  const edited = Object.entries(files).map(([file, text]) => {
    const lines = EDITS.reduce((code, [pattern, edit]) => code.replace(pattern, edit), text).split("\n");
    // Blank lines are allowed anywhere in both languages. They move the actions off the lines that the log names.
    const spaced = lines.map((line) => "\n".repeat(random.pick([0, 0, 0, 1, 3])) + line);
    const lineNow = (line: number) => spaced.slice(0, line).join("\n").split("\n").length;
    return { file, text: spaced.join("\n"), lineNow };
  });
  const moved = ({ at, ...join }: TrueJoin): TrueJoin => ({
    ...join,
    at: at && { ...at, line: edited.find(({ file }) => file === at.file).lineNow(at.line) },
  });
  return {
    name: `${name}, edited`,
    files: Object.fromEntries(edited.map(({ file, text }) => [file, text])),
    executions: executions.map((execution) => ({ ...execution, joins: execution.joins.map(moved) })),
  };
}
