import type { Origin } from "../base";
import type { DataType } from "../spark";
import type { Attribute } from "./expr";

let lastId = 0;

/** A column that is distinct from every other of its program. Nothing may depend on an id's value. */
export const newAttribute = (name: string, type: DataType): Attribute => ({
  kind: "attribute",
  id: ++lastId,
  name,
  type,
});

/** The ids of the columns that each origin made, in order. */
export type AttributeIds = ReadonlyMap<Origin, readonly number[]>;

/** Gives each origin the ids that it had in an earlier program, so that unchanged code builds equal plans. */
export class AttributeMaker {
  readonly ids = new Map<Origin, number[]>();

  constructor(readonly earlier: AttributeIds | undefined) {}

  make(name: string, type: DataType, origin: Origin): Attribute {
    let made = this.ids.get(origin);
    if (!made) {
      made = [];
      this.ids.set(origin, made);
    }
    const id = this.earlier?.get(origin)?.[made.length] ?? ++lastId;
    made.push(id);
    return { kind: "attribute", id, name, type };
  }
}
