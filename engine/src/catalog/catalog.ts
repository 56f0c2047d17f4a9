import {
  type Assumption,
  assumed,
  code,
  memoize,
  type Origin,
  phrase,
  type Variable,
  type VariableLookup,
} from "../base";
import type { Root, Scan } from "../logical";
import {
  DEFAULT_PROFILE,
  defaultSetting,
  isSettingKey,
  nearestProfile,
  PROFILES,
  Settings,
  type SparkProfile,
  type SparkVersion,
  UNKNOWN,
  type WrittenSetting,
} from "../spark";
import type { Environment, TableSchema } from ".";
import { isMeasured, type TableWriter } from "./derived-table";
import type { Observations } from "./observations";
import { couldBe, globCovers, mayRead, normalName, qualifiedName, tableId } from "./table-names";
import { type TableSource, tableSource } from "./table-source";
import type { TableStats } from "./table-stats";
import { listedOnAnotherDay, todayOf } from "./today";

/** What the user has stated of their Spark and their tables. */
export interface CatalogContents {
  readonly version: SparkVersion;
  readonly versionIsDefault?: boolean;
  /** Set where the stated version is none that is modelled. */
  readonly versionAssumption?: Assumption;
  readonly conf: ReadonlyMap<string, string>;
  readonly tables: readonly TableStats[];
  /** The day that the clock gives, as `2026-06-01`. */
  readonly today?: string;
  /** What a run has measured of each action, by its root's origin. */
  readonly observed?: ReadonlyMap<Origin, Observations>;
}

export const NO_CONTENTS: CatalogContents = {
  version: DEFAULT_PROFILE.version,
  versionIsDefault: true,
  conf: new Map(),
  tables: [],
};

/** The version that stands for a release of Spark, or the default for none. */
export function modelledVersion(release: string | undefined): Omit<CatalogContents, "conf" | "tables"> {
  if (release === undefined) return { version: NO_CONTENTS.version, versionIsDefault: true };
  const { profile, exact } = nearestProfile(release);
  const { version } = profile;
  const plansAlike = assumed("background", phrase`Spark ${code(release)} plans as Spark ${version} does`);
  return { version, versionIsDefault: false, versionAssumption: exact ? undefined : plansAlike };
}

interface Index {
  readonly byKey: Map<string, TableStats>;
  readonly byName: Map<string, TableStats>;
  readonly byId: Map<string, TableStats>;
}

/** Every edit makes a catalog, and the simulations that outlive the edit keep it. */
const indexOf = memoize(
  (tables: readonly TableStats[]): Index => ({
    byKey: new Map(tables.map((table) => [table.key, table])),
    byName: new Map(tables.map((table) => [normalName(table.key), table])),
    byId: new Map([
      ...tables.flatMap((table) => table.aliases?.map((alias) => [tableId(alias), table] as const) ?? []),
      ...tables.toReversed().map((table) => [tableId(table.key), table] as const),
    ]),
  }),
);

const schemaOf = memoize((table: TableStats): TableSchema => {
  const { key, partial, listsAllRead, format } = table;
  const columns = table.columns.map(({ name, type }) => ({ name, type: type ?? UNKNOWN }));
  return { key, columns, partial, listsAllRead, format, isMeasured: isMeasured(table), assumption: undefined };
});

export class Catalog implements Environment {
  readonly profile: SparkProfile;
  readonly versionIsDefault?: boolean;
  readonly today: Variable | undefined;
  /** The code that writes the table of a scan's key, where that could give its statistics. Finding it may take long. */
  writerOf: (key: string) => TableWriter | "ephemeral" | undefined = () => undefined;
  private index: Index;
  private readonly derived = new Map<string, TableStats>();
  readonly settings = memoize(
    (written: readonly WrittenSetting[]) => new Settings(this.profile, this.contents.conf, written),
  );

  constructor(
    readonly contents: CatalogContents,
    readonly variable: VariableLookup = () => undefined,
  ) {
    this.today = todayOf(variable("today"), contents.today, contents.tables);
    this.profile = PROFILES[contents.version];
    this.versionIsDefault = contents.versionIsDefault;
    this.index = indexOf(contents.tables);
  }

  /** Adds a table, such as one that a comment in the code describes. */
  declare(table: TableStats): void {
    if (this.index === indexOf(this.contents.tables))
      this.index = { ...this.index, byKey: new Map(this.index.byKey), byName: new Map(this.index.byName) };
    this.index.byKey.set(table.key, table);
    this.index.byName.set(normalName(table.key), table);
  }

  /** Adds a table whose statistics follow from its writer. Only its key finds it, and it hides the config's entry. */
  derive(table: TableStats): void {
    this.derived.set(table.key, table);
  }

  /** This catalog with what a run has measured. */
  observing(observed: ReadonlyMap<Origin, Observations>): Catalog {
    const copy = new Catalog({ ...this.contents, observed }, this.variable);
    [copy.index, copy.writerOf] = [this.index, this.writerOf];
    for (const table of this.derived.values()) copy.derive(table);
    return copy;
  }

  /** The settings in force at an action. Its run gives those that the code does not show, or sets to an unknown value. */
  settingsAt({ origin, settings }: Root): Settings {
    const seen = this.contents.observed?.get(origin)?.conf;
    if (!seen?.length) return this.settings(settings);
    const values = new Map(seen);
    const written = settings.map((setting) => ({ ...setting, value: setting.value ?? values.get(setting.key) }));
    return new Settings(this.profile, new Map([...this.contents.conf, ...seen]), written);
  }

  /** The statistics of a scan's `table`. */
  stats(key: string): TableStats | undefined {
    return this.derived.get(key) ?? this.index.byKey.get(key);
  }

  source(scan: Scan, settings: Settings): TableSource {
    return tableSource(scan, this.stats(scan.table), settings);
  }

  initialSetting(key: string): string | undefined {
    return this.contents.conf.get(key) ?? (isSettingKey(key) ? defaultSetting(key, this.profile) : undefined);
  }

  findTable(written: string, namespace: string | undefined): TableSchema | undefined {
    const { byName, byId } = this.index;
    const name = normalName(written);
    const inNamespace = namespace === undefined ? name : normalName(qualifiedName(written, namespace));
    const only = (fits: (key: string, table: TableStats) => boolean): TableStats | undefined => {
      const tables = [...byName].filter(([key, table]) => fits(key, table));
      return tables.length === 1 ? tables[0]?.[1] : undefined;
    };
    const exact =
      byName.get(inNamespace) ??
      byName.get(name) ??
      byId.get(tableId(inNamespace)) ??
      only((key) => globCovers(key, name));
    const fitting =
      exact ??
      only((key) => couldBe(key, inNamespace)) ??
      only((_, { aliases = [] }) => aliases.some((alias) => mayRead(inNamespace, alias)));
    const table = fitting ?? listedOnAnotherDay(inNamespace, byName, this.today);
    // What a comment describes is no table that code writes.
    if (exact && !indexOf(this.contents.tables).byKey.has(exact.key)) return { ...schemaOf(exact), isMeasured: true };
    if (!table || exact) return table && schemaOf(table);
    const assumption = fitting
      ? phrase`${code(written)} is ${code(table.key)}, the only listed table that fits`
      : phrase`${code(written)} is like ${code(table.key)}, which differs only in its day`;
    return { ...schemaOf(table), assumption };
  }
}
