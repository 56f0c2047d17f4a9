import { NotificationType, type Range, RequestType0 } from "vscode-languageserver";
import type { FileContent } from "../../documents/document";
import type { TextUnit } from "../../documents/mapped-text";
import type { ConfigNeeds } from "../../setup/needs";
import type { JoinSummary, Requests, WorkspaceCoverage } from "../protocol";
import type { TableRead } from "./summaries";

/** Only the server knows the URI under which the editor has a file or a cell. */
export interface ScannedJoin extends Omit<JoinSummary, "location" | "path"> {
  readonly unit: Pick<TextUnit, "path" | "cell">;
  readonly range: Range;
}

export interface ScannedJoins {
  /** Worst first. */
  readonly joins: readonly ScannedJoin[];
  readonly coverage: WorkspaceCoverage | null;
  readonly note: string | null;
}

export const START = new NotificationType<{ folders: readonly string[]; platform: NodeJS.Platform }>("start");
/** `source` is the editor's text, while the file is open. */
export const CHANGED = new NotificationType<{ path: string; source?: FileContent }>("changed");

export const LISTED = new NotificationType<{ paths: readonly string[] }>("listed");

/** The answer is null if it is cancelled, but what was done is kept. */
export type Question<Answer> = RequestType0<Answer | null, void>;
export const JOINS: Question<ScannedJoins> = new RequestType0("joins");
export const TABLE_READS: Question<readonly TableRead[]> = new RequestType0("tableReads");
export const NEEDS: Question<readonly ConfigNeeds[]> = new RequestType0("needs");
/** Its `config` is a path. */
export const CELL: Question<Requests["joinlens/cell"]["result"]> = new RequestType0("cell");
/** The files that the answers rest on, besides the workspace's code: configs, jobs' settings and ignored modules. */
export const UNLISTED_READS: Question<readonly string[]> = new RequestType0("unlistedReads");

export const CHANGED_ON_DISK = new NotificationType<{ path: string }>("changedOnDisk");
export const FAULT = new NotificationType<{ message: string; subject: string }>("fault");
