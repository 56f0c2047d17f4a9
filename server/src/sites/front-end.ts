import type { Session } from "@joinlens/engine/analyzer";
import type { Document, Problem } from "../documents/document";
import type { Span } from "../documents/mapped-text";
import type { JobInputs } from "./job-inputs";
import type { ProjectSettings } from "./project-settings";
import type { Sites } from "./sites";

/** What both front ends work with while one entry file is evaluated. */
export interface FrontEndContext {
  readonly session: Session;
  readonly sites: Sites;
  readonly inputs: JobInputs;
  readonly project: ProjectSettings;
  /** The folder of the config in use and the workspace's folders, where absolute imports may start. */
  readonly roots: readonly string[];
  /** Another file of the workspace. Asking, even in vain, makes the analysis depend on that path. */
  open(path: string): Document | undefined;
  /** The same for a file that is not code, such as a job's settings. */
  readText(path: string): string | undefined;
  /** The names of the folders in a folder. */
  subfolders(folder: string): readonly string[];
  /** Reads the `{ rows: 2B }` of a `joinlens:` comment, and returns the key under which that table can be read. */
  declareTable(name: string, entry: string, span: Span): string;
  /** Notes a comment that starts with `joinlens:`. `text` is what follows that word. */
  noteComment(text: string, span: Span): void;
  report(problem: Problem): void;
}
