import type { Origin, Phrase } from "../base";
import type { Join } from "../logical";

/** Where the rules write down what they did to each join. */
export class JoinNotes {
  readonly notes = new Map<Origin, Phrase[]>();
  readonly removals = new Map<Origin, { readonly join: Join; readonly reason: Phrase }>();
  private readonly written = new Set<string>();

  /** A join that is planned several times gets each note once. */
  note(join: Origin, text: Phrase): void {
    if (this.written.size === this.written.add(JSON.stringify([join, text])).size) return;
    this.notes.set(join, [...(this.notes.get(join) ?? []), text]);
  }

  removed(join: Join, reason: Phrase): void {
    this.removals.set(join.origin, { join, reason });
  }
}
