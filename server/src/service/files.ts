import { dirname, join } from "node:path";
import { CONFIG_FILE, type Config } from "../config/config";
import { readConfig } from "../config/read-config";
import { type Document, RefusedFile } from "../documents/document";
import { readDocument } from "../documents/read-document";
import { withoutByteOrderMark } from "../documents/saved-text";
import { ProjectFiles } from "../project/project-files";
import type { Host } from "./report";

/** The paths at which a file's config may lie, nearest first. */
export function configCandidates(path: string): string[] {
  const folders = [dirname(path)];
  for (const folder of folders) if (dirname(folder) !== folder) folders.push(dirname(folder));
  return folders.map((folder) => join(folder, CONFIG_FILE));
}

/** Reads each document and config once, until it changes. */
export class Files {
  private readonly documents = new Map<string, Document | RefusedFile | undefined>();
  private readonly configs = new Map<string, Config | undefined>();
  private readonly texts = new Map<string, string | undefined>();
  readonly projects = new ProjectFiles({
    text: (path) => this.text(path),
    entries: (folder) => this.host.entries(folder),
  });

  constructor(private readonly host: Host) {}

  document(path: string): Document | RefusedFile | undefined {
    if (!this.documents.has(path)) this.documents.set(path, this.loadDocument(path));
    return this.documents.get(path);
  }

  /** The same, for one look: it is not kept. */
  peek(path: string): Document | RefusedFile | undefined {
    return this.documents.has(path) ? this.documents.get(path) : this.loadDocument(path);
  }

  config(path: string): Config | undefined {
    if (!this.configs.has(path)) this.configs.set(path, this.loadConfig(path));
    return this.configs.get(path);
  }

  /** Nothing where the file is missing or cannot be read. */
  text(path: string): string | undefined {
    if (!this.texts.has(path)) this.texts.set(path, this.loadText(path));
    return this.texts.get(path);
  }

  forget(path: string): void {
    this.texts.delete(path);
    this.documents.delete(path);
    this.configs.delete(path);
    this.projects.forget(path);
  }

  private loadDocument(path: string): Document | RefusedFile | undefined {
    try {
      const source = this.host.read(path);
      return source && readDocument(path, source);
    } catch (error) {
      if (error instanceof RefusedFile) return error;
      throw error;
    }
  }

  private loadText(path: string): string | undefined {
    try {
      const source = this.host.read(path);
      return source && "text" in source ? withoutByteOrderMark(source.text) : undefined;
    } catch (error) {
      if (error instanceof RefusedFile) return undefined;
      throw error;
    }
  }

  private loadConfig(path: string): Config | undefined {
    try {
      const source = this.host.read(path);
      return source && "text" in source ? readConfig(path, source.text) : undefined;
    } catch (error) {
      if (!(error instanceof RefusedFile)) throw error;
      return { ...readConfig(path, ""), problems: [{ path, message: error.message, span: error.span, fatal: true }] };
    }
  }
}
