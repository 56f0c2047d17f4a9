import { NotificationType, type Range, RequestType } from "vscode-languageserver";
import type { Source } from "../../documents/document";
import type { TextUnit } from "../../documents/mapped-text";
import type { JoinSummary } from "../protocol";
import type { TableRead } from "./table-reads";

/** Only the server knows the URI under which the editor has a file or a cell. */
export interface ScannedJoin extends Omit<JoinSummary, "location"> {
  readonly unit: Pick<TextUnit, "path" | "cell">;
  readonly range: Range;
}

export interface ScannedJoins {
  /** Worst first. */
  readonly joins: readonly ScannedJoin[];
  readonly note: string | null;
}

export const START = new NotificationType<{ folders: readonly string[]; platform: NodeJS.Platform }>("start");
/** `source` is the editor's text, while the file is open. */
export const CHANGED = new NotificationType<{ path: string; source?: Source }>("changed");

/** `relist` says that files may have come or gone. The answer is null if it is cancelled, but what was done is kept. */
export type Question<Answer> = RequestType<{ relist: boolean }, Answer | null, void>;
export const JOINS: Question<ScannedJoins> = new RequestType("joins");
export const TABLE_READS: Question<readonly TableRead[]> = new RequestType("tableReads");

export const CHANGED_ON_DISK = new NotificationType<{ path: string }>("changedOnDisk");
export const FAULT = new NotificationType<{ message: string; subject: string }>("fault");
