import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["{engine,server,client,syntaxes,scripts,test}/**/*.test.ts"],
    exclude: ["**/node_modules/**", "**/*.spark.test.ts", "test/editor/**", "test/install/**"],
    tags: [{ name: "slow", description: "Very large inputs and property tests, which `npm run test:quick` skips" }],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    // Loading the engine again for every file would take longer than the tests do.
    isolate: false,
  },
});
