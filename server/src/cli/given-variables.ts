import { closestTo, variableKey } from "@joinlens/engine/base";
import { dayIn } from "@joinlens/engine/catalog";
import type { Config } from "../config/config";
import { shownPath } from "./terminal";
import { Failure, suggestion } from "./usage";

/** Short names that differ a little are different words, as `raw_db` and `ref_db` are. */
const slipsIn = (name: string): number => Math.min(Math.floor(name.length / 4), 2);

/** The values of `--var`, by `variableKey`. It notes each name that is looked up, so that a misspelt one shows. */
export class GivenVariables extends Map<string, string> {
  private readonly asked = new Set<string>();

  constructor(assignments: readonly string[]) {
    super();
    for (const assignment of assignments) {
      const [, name = "", value = ""] = /^([^=]*)=(.*)$/s.exec(assignment) ?? [];
      // The text is not quoted, since it may be a secret value without its name.
      if (variableKey(name) === "") throw new Failure("--var takes NAME=VALUE, such as --var catalog=prod.");
      this.set(variableKey(name), name.endsWith(" ") ? value.trimStart() : value);
    }
  }

  override has(key: string): boolean {
    this.asked.add(key);
    return super.has(key);
  }

  override get(key: string): string | undefined {
    this.asked.add(key);
    return super.get(key);
  }

  /** A sentence for each variable that has no effect, here or in one of the `configs`. */
  notes(configs: readonly Config[]): string[] {
    const open = [...this.asked].filter((key) => !super.has(key));
    const unread = [...this.keys()].filter((key) => !this.asked.has(key));
    const today = super.get("today");
    return [
      ...unread.map((key) => `No job reads the variable ${key}.${suggestion(key, open)}`),
      ...configs.flatMap((config) => this.misspeltIn(config, open)),
      ...(today === undefined || dayIn(today) ? [] : ["--var today sets the clock only as a date such as 2026-06-01."]),
    ];
  }

  /** A config also serves files that were not named, so its unread variable is a slip only next to one that has no value. */
  private misspeltIn({ path, variables, jobs }: Config, open: readonly string[]): string[] {
    const stated = new Set([variables, ...jobs.map((job) => job.variables)].flatMap((some) => [...some.keys()]));
    const unset = open.filter((key) => !stated.has(key) && key !== "today");
    return [...stated].flatMap((key) => {
      const meant = this.asked.has(key) ? undefined : closestTo(key, unset, slipsIn(key));
      return meant ? `${shownPath(path)}: these files do not read the variable ${key}. Did you mean ${meant}?` : [];
    });
  }
}
