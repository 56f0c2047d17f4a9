import { type Attribute, type Expr, type Join, otherSide, SIDES, type Side } from "../logical";
import { type KeyEquality, keyEqualities } from "./key-equalities";
import { type Branch, lineageOf } from "./lineage";
import { withoutCasts } from "./probes";
import type { SaltCase } from "./salt-cases";
import { saltedKey } from "./salted-key";

export interface LoneSuffix {
  readonly salted: Side;
  readonly key: Attribute;
}

/** A suffix for one key only is a way to scatter a placeholder that matches nothing anyway. */
const isRandomForAll = ({ varies, when }: SaltCase): boolean => varies === "random" && when.length === 0;

function soleRoute(join: Join, equality: KeyEquality, side: Side): Branch | undefined {
  const [route, ...more] = lineageOf(join[side], [equality[side]]);
  return more.length === 0 ? route : undefined;
}

/** A key with a random suffix that is compared with a table's bare column of the key's own name. */
export function loneSuffix(join: Join): LoneSuffix | undefined {
  for (const equality of keyEqualities(join)) {
    for (const salted of SIDES) {
      const [own] = soleRoute(join, equality, salted)?.exprs ?? [];
      const found = own && saltedKey(own);
      if (found?.combination?.kind !== "text" || !found.cases.some(isRandomForAll)) continue;
      const other = soleRoute(join, equality, otherSide(salted));
      const key = other && withoutCasts(other.exprs[0] as Expr);
      if (key?.kind !== "attribute" || other?.sources.get(key.id)?.kind !== "scan") continue;
      const names = found.keys.map(withoutCasts).map((part) => part.kind === "attribute" && part.name.toLowerCase());
      if (names.includes(key.name.toLowerCase())) return { salted, key };
    }
  }
  return undefined;
}
