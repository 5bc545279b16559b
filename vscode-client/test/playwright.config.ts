import { defineConfig } from "@playwright/test";

// The deadlines only keep a broken test from hanging.
export default defineConfig({
  globalSetup: "./support/chromium.ts",
  workers: 1,
  timeout: 600_000,
  expect: { timeout: 120_000, toPass: { timeout: 120_000 } },
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  outputDir: "../../.tools/test-results",
  projects: [
    { name: "tests", testMatch: "*.test.ts" },
    { name: "screenshots", testMatch: "screenshots.ts" },
  ],
});
