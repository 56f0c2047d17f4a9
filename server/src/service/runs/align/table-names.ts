// Whether a table as the code spells it is the one that a plan names.
import { HOLES, hasHole, memoize } from "@joinlens/engine/base";
import { couldBe, tableId } from "@joinlens/engine/catalog";
import type { TableAccess } from "@joinlens/engine/logical";
import type { RunTable } from "../../../runs";

export interface TableName {
  readonly name: string;
  readonly access: TableAccess;
  /** The folder of a catalog's table. */
  readonly location?: string;
  /** The code's name rests on a default that the run may have replaced, or the plan's is cut short. */
  readonly isDoubtful?: boolean;
}

/** `likely` is a name whose known parts fit. */
export type Likeness = "same" | "likely" | "unknown" | "other";

export const nameOfRunTable = ({ name, access, location, isInexact }: RunTable): TableName => ({
  name,
  access,
  location,
  isDoubtful: isInexact && name.includes("*"),
});

/** Stands for a hole or a glob, once a name is cut into parts. */
const ANY = "\0";

/** A path's folders, without its scheme, its partition values and the steps that only lead up. */
const foldersOf = (path: string): string[] =>
  tableId(path.replace(HOLES, ANY))
    .replace(/^[a-z\d]+:/i, "")
    .replace(/\*+|\?|\{[^}]*\}|\[[^\]]*\]/g, ANY)
    .split("/")
    .filter((folder) => !/^\.*$|=/.test(folder));

const isSpelled = (part: string): boolean => /[\p{L}\p{N}]/u.test(part.replace(/\.\w+$/, ""));

const asHoles = (text: string): string => text.replaceAll(ANY, "${}");

/** A relative path is the end of the run's. A hole or a glob at the end may be a file or a partition that the run's lacks. */
function comparePaths(ran: string, written: string): Likeness {
  const [actual, spelled] = [foldersOf(ran), foldersOf(written)];
  if (!spelled.some(isSpelled)) return "unknown";
  const whole = `/${actual.join("/")}`;
  if (!spelled.some((folder) => folder.includes(ANY)))
    return whole.endsWith(`/${spelled.join("/")}`) ? "same" : "other";
  for (let end = spelled.length; end > 0; end--) {
    const kept = spelled.slice(0, end);
    if (kept.some(isSpelled) && couldBe(whole, asHoles(`${ANY}/${kept.join("/")}`.replace(`${ANY}/${ANY}`, ANY))))
      return "likely";
    if (!kept.at(-1)?.includes(ANY)) break;
  }
  return "other";
}

function compareNames(ran: string, written: string): Likeness {
  const [actual, spelled] = [tableId(ran), tableId(written)];
  if (!isSpelled(spelled.replace(HOLES, "").replaceAll(".", ""))) return "unknown";
  if (actual === spelled) return hasHole(spelled) ? "likely" : "same";
  const isInDefault = /(?:^|\.)default\.[^.]+$/.test(ran);
  if (isInDefault && !hasHole(spelled) && !`.${spelled}`.endsWith(`.default.${actual}`)) return "other";
  if (couldBe(actual, spelled)) return hasHole(spelled) ? "likely" : "same";
  // The session's own catalog and database have no part in a table's id.
  return ["default.", "spark_catalog.", "spark_catalog.default."].some((prefix) => couldBe(prefix + actual, spelled))
    ? "likely"
    : "other";
}

/** A table's own name, without its database or its parent folders. */
export const lastPartOf = memoize(({ name, access }: TableName): string => {
  const parts = access === "path" ? foldersOf(name) : tableId(name.replace(HOLES, ANY)).split(".");
  return parts.findLast(isSpelled)?.toLowerCase() ?? "";
});

function compareSpellings(ran: TableName, written: TableName): Likeness {
  if (written.access === "path") {
    const path = ran.access === "path" ? ran.name : ran.location;
    if (path !== undefined) return comparePaths(path, written.name);
  } else if (ran.access === written.access) return compareNames(ran.name, written.name);
  // Some formats print a catalog's table by its folder alone, which is mostly named after it.
  if (lastPartOf(written) === "") return "unknown";
  if (lastPartOf(ran) === lastPartOf(written)) return "likely";
  const inWarehouse = ran.access === "path" && /([^/]+)\.db\/([^/]+)$/.exec(ran.name)?.slice(1).join(".");
  if (inWarehouse) return compareNames(inWarehouse, written.name) === "other" ? "other" : "unknown";
  return ran.access === "path" ? "unknown" : "other";
}

const comparerOf = memoize((ran: TableName) =>
  memoize((written: TableName): Likeness => {
    const likeness = compareSpellings(ran, written);
    if (likeness !== "other" || !(ran.isDoubtful || written.isDoubtful)) return likeness;
    return lastPartOf(ran) === lastPartOf(written) ? "likely" : "unknown";
  }),
);

export const compareTables = (ran: TableName | undefined, written: TableName | undefined): Likeness =>
  ran && written ? comparerOf(ran)(written) : "unknown";
