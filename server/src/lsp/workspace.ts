import { basename } from "node:path";
import { type ClientCapabilities, Range, type WorkspaceEdit } from "vscode-languageserver";
import type { Span, TextEdit, TextUnit } from "../documents/mapped-text";
import type { Linker } from "../present";
import type { FileReport } from "../service/report";
import type { Service } from "../service/service";
import { savingDamages } from "../workspace/disk";
import type { OpenFiles, OpenText } from "./open-files";
import { isConfig } from "./paths";
import { type CellLocation, COMMANDS, type EditorSettings } from "./protocol";
import type { OpenRun } from "./runs/open-run";
import type { Scan } from "./scan/scan";
import { noteShownAsText, positionAt, rangeOf, shownEdit } from "./spans";
import { mayBeSpark } from "./spark-signs";

/** What the editor has said of itself. */
export interface Client {
  capabilities: ClientCapabilities;
  commands: readonly string[];
  debounceMs?: number;
  folders: readonly string[];
  settings: EditorSettings;
}

/** The service as the editor sees it: by URIs, and silent on what is not Spark's. */
export class Workspace {
  constructor(
    readonly service: Service,
    readonly files: OpenFiles,
    readonly client: Client,
    readonly scan: Scan,
    readonly run: OpenRun,
  ) {}

  /** Whether the editor implements one of JoinLens's commands. */
  offers(command: string): boolean {
    return this.client.commands.includes(command);
  }

  /** An open file with no sign of Spark is not even parsed, unless one that has a sign, or the open run, runs a join of it. */
  isSparks(path: string): boolean {
    if (isConfig(path)) return false;
    if (this.showsSign(path) || this.run.places()?.reaches(path)) return true;
    const users = this.files.paths().filter((other) => other !== path && !isConfig(other) && this.showsSign(other));
    return this.service.reportAll(users).some((report) => report.path === path);
  }

  private showsSign(path: string): boolean {
    const texts = this.files.textsOf(path);
    const hasConfig = (): boolean => this.service.configFor(path) !== undefined;
    const hasSign = ({ language, document }: OpenText): boolean =>
      mayBeSpark(path, language, document.getText(), hasConfig);
    return texts.length === 0 || texts.some(hasSign);
  }

  report(path: string): FileReport | undefined {
    const report = this.isSparks(path) ? this.service.report(path) : undefined;
    if (report?.document && this.files.has(path)) noteShownAsText(report.document);
    return report;
  }

  /** The report on a file if this text stood in one of its units. Completion uses it to mend what is half-typed. */
  reportAsIf(unit: TextUnit): FileReport {
    try {
      this.files.draft = unit;
      this.service.changed(unit.path);
      return this.service.report(unit.path);
    } finally {
      this.files.draft = undefined;
      this.service.changed(unit.path);
    }
  }

  /** A cell has a URI of its own only while its notebook is open. */
  uriOf(unit: Pick<TextUnit, "path" | "cell">): string {
    return this.files.documentOf(unit)?.uri ?? this.files.style.toUri(unit.path);
  }

  locationOf(span: Span): CellLocation {
    return this.locationIn(span.unit, rangeOf(span));
  }

  locationIn(unit: Pick<TextUnit, "path" | "cell">, range: Range): CellLocation {
    const [uri, { cell }] = [this.uriOf(unit), unit];
    if (cell === undefined || this.canPointInto(unit)) return { uri, range };
    return { uri, range: Range.create(0, 0, 0, 0), inCell: { cell, range } };
  }

  /** The address of a command of the editor's, for a link in Markdown. */
  commandLink(command: string, ...args: unknown[]): string {
    // VS Code decodes the query twice, which would change the `%20` of a URI in it.
    return `command:${command}?${encodeURIComponent(JSON.stringify(args).replaceAll("%", "\\u0025"))}`;
  }

  readonly link: Linker = (span) => {
    // A cell's URI has no room for a line.
    if (span.unit.cell !== undefined && this.offers(COMMANDS.reveal))
      return this.commandLink(COMMANDS.reveal, this.locationOf(span));
    const { line, character } = positionAt(span.unit, span.start);
    const uri = this.uriOf(span.unit);
    return uri.includes("#") || !this.canPointInto(span.unit) ? uri : `${uri}#L${line + 1},${character + 1}`;
  };

  /** Why the editor cannot make these edits, if it cannot. */
  obstacleTo(edits: readonly TextEdit[]): string | undefined {
    if (!edits.every(({ unit }) => this.canPointInto(unit))) return "It changes a notebook that is not open.";
    const unit = [...new Set(edits.map(({ unit }) => unit))].find(savingDamages);
    return unit && `${basename(unit.path)} is not UTF-8, and saving it would damage it. Reopen it in its own encoding.`;
  }

  /** There is no edit where `obstacleTo` finds an obstacle. */
  workspaceEdit(edits: readonly TextEdit[]): WorkspaceEdit | undefined {
    if (this.obstacleTo(edits)) return undefined;
    const units = new Map(edits.map(({ unit }) => [this.uriOf(unit), unit]));
    const changes = [...units].map(([uri, unit]) => ({
      textDocument: { uri, version: this.files.documentOf(unit)?.version ?? null },
      edits: edits
        .map(shownEdit)
        .filter((edit) => this.uriOf(edit.unit) === uri)
        .map((edit) => ({ range: rangeOf(edit), newText: edit.text })),
    }));
    if (this.client.capabilities.workspace?.workspaceEdit?.documentChanges) return { documentChanges: changes };
    return { changes: Object.fromEntries(changes.map(({ textDocument, edits }) => [textDocument.uri, edits])) };
  }

  /** The cells of a notebook have no address while it is closed. */
  canPointInto(unit: Pick<TextUnit, "path" | "cell">): boolean {
    return unit.cell === undefined || this.files.documentOf(unit) !== undefined;
  }
}
