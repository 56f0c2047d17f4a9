import { expect, test } from "vitest";
import { versionLiterals } from "./version-literals";

test.each([
  'const limit = version === "4.1" ? set : fixed;',
  'if ("4.0" <= wanted) return;',
  'const version = config?.version ?? "4.1";',
  'case "3.5":',
  "if (settings.profile.version >= since) return;",
  "if (since > catalog.profile.version) return;",
  'if (profile.version.startsWith("3")) return;',
  'const old = PROFILES["3.5"];',
  "return phrase`Spark 3.5 has no such thing`;",
])("%s is reported, except in the profile", (line) => {
  expect(versionLiterals("engine/src/a.ts", `\n${line}`)).toEqual([expect.stringContaining("engine/src/a.ts:2:")]);
  expect(versionLiterals("engine/src/spark/profile.ts", line)).toEqual([]);
});

test.each([
  "  // Spark 3.5 leaves it alone.",
  'setting(ratio, "5.0", "A factor.");',
  'parseDocument(content, { version: "1.1" });',
  "if (document.version !== version) return;",
  "const name = (catalog) => catalog.profile.version;",
])("%s is allowed", (line) => {
  expect(versionLiterals("engine/src/a.ts", line)).toEqual([]);
});
