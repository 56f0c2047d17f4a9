import { variableKey } from "@joinlens/engine/base";
import { Failure, suggestion } from "./usage";

/** The values of `--var`, by `variableKey`. It notes each name that is looked up, so that a misspelt one shows. */
export class GivenVariables extends Map<string, string> {
  private readonly asked = new Set<string>();

  constructor(assignments: readonly string[]) {
    super();
    for (const assignment of assignments) {
      const [, name = "", value = ""] = /^([^=]*)=(.*)$/s.exec(assignment) ?? [];
      // The text is not quoted, since it may be a secret value without its name.
      if (variableKey(name) === "") throw new Failure("--var takes NAME=VALUE, such as --var catalog=prod.");
      this.set(variableKey(name), value);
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

  /** A sentence for each variable that no job has looked up. */
  unreadNotes(): string[] {
    const open = [...this.asked].filter((key) => !super.has(key));
    return [...this.keys()]
      .filter((key) => !this.asked.has(key))
      .map((key) => `No job reads the variable ${key}.${suggestion(key, open)}`);
  }
}
