type Section = Map<string, string>;
export type Sections = Map<string, Section>;

/** Values that name each other would otherwise grow without end. */
const MAX_REFERENCES = 32;
const REFERENCE = /%\((\w+)\)s|\$\{(?:([^:{}]+):)?([^:{}]+)\}/g;

/** Adds a file's sections as `configparser` reads them, with keys in lower case. */
export function readIni(content: string, sections: Sections): void {
  let section: Section | undefined;
  let key: string | undefined;
  let indent = 0;
  for (const line of content.split(/\r?\n/)) {
    const bare = line.trim();
    if (bare === "" || /^[#;]/.test(bare)) continue;
    const depth = line.search(/\S/);
    if (section && key !== undefined && depth > indent) {
      section.set(key, `${section.get(key)}\n${bare}`);
      continue;
    }
    indent = depth;
    const header = /^\[(.+)\]/.exec(bare)?.[1];
    const mark = bare.search(/[=:]/);
    key = header === undefined && mark > 0 ? bare.slice(0, mark).trim().toLowerCase() : undefined;
    if (header !== undefined) {
      section = sections.get(header) ?? new Map();
      sections.set(header, section);
    } else if (section && key !== undefined) section.set(key, bare.slice(mark + 1).trim());
  }
}

/** Fills in `%(key)s`, `${key}` and `${section:key}`. One that names nothing stays, as an unknown part. */
export function iniValue(sections: Sections, section: string, key: string): string | undefined {
  let references = 0;
  const lookUp = (holder: string, name: string): string | undefined =>
    (sections.get(holder)?.get(name.toLowerCase()) ?? sections.get("DEFAULT")?.get(name.toLowerCase()))?.replace(
      REFERENCE,
      (_, basic, other = holder, inner = basic) =>
        (references++ < MAX_REFERENCES ? lookUp(other, inner) : undefined) ?? `\${${inner}}`,
    );
  return lookUp(section, key);
}
