import { defineConfig } from "@playwright/test";

// The deadlines only keep a broken test from hanging.
export default defineConfig({
  globalSetup: "./support/chromium.ts",
  workers: 1,
  timeout: 600_000,
  expect: { timeout: 120_000, toPass: { timeout: 120_000 } },
  forbidOnly: Boolean(process.env.CI),
  // The workbench loses a key or a click now and then. A test that needed another try is listed as flaky.
  retries: process.env.CI ? 2 : 0,
  reporter: "list",
  outputDir: "../../.tools/test-results",
  projects: [
    { name: "tests", testMatch: "*.test.ts" },
    { name: "screenshots", testMatch: "screenshots.ts" },
  ],
});
