import { fork } from "node:child_process";
import { constants, setPriority } from "node:os";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { createMessageConnection, type MessageConnection } from "vscode-languageserver/node";
import { serveScans } from "./scanner";

/**
 * Starts a scanner, which ends with its connection. It has a process of its own, since the open file would wait for
 * each file's analysis in a shared thread, and for the collection of all of them in a shared heap.
 */
export function forkScanner(): MessageConnection {
  const child = fork(join(__dirname, "cli.js"), ["lsp", "--scanner"], {
    execArgv: [],
    stdio: ["pipe", "pipe", "inherit", "ipc"],
  });
  if (child.pid) setPriority(child.pid, constants.priority.PRIORITY_LOW);
  const connection = createMessageConnection(child.stdout as Readable, child.stdin as Writable);
  connection.onDispose(() => child.kill());
  return connection;
}

/** The other end of `forkScanner`. */
export function runScanner(): void {
  const server = createMessageConnection(process.stdin, process.stdout);
  server.onClose(() => process.exit());
  serveScans(server);
}
