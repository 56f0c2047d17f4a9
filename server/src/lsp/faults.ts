import type { Connection } from "vscode-languageserver";

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const faultLogger =
  (connection: Connection) =>
  (error: unknown, subject: string): void =>
    connection.console.error(`JoinLens went on past a fault of its own in ${subject}: ${messageOf(error)}`);
