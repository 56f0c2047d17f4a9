import { basename } from "node:path";
import type { Config } from "../config/config";

/** Whether a file is a test or a test's fixture. `folders` are the workspace's. */
export function isTestFile(path: string, _config: Config | undefined, _folders: readonly string[]): boolean {
  return /^(test_.*|.*_test|conftest)\.py$/.test(basename(path));
}
