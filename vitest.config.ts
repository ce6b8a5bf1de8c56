import { defineConfig } from "vitest/config";

const slow = "test/**/*.slow.test.ts";

export default defineConfig({
  test: {
    // Most tests wait on other processes, so even two cores can run several files.
    maxWorkers: 2,
    testTimeout: 90_000,
    hookTimeout: 300_000,
    globalSetup: ["test/support/build.ts", "test/support/web-packages.ts"],
    projects: [
      { extends: true, test: { name: "default", include: ["test/**/*.test.ts"], exclude: [slow] } },
      { extends: true, test: { name: "slow", include: [slow], testTimeout: 1_200_000, hookTimeout: 1_200_000 } },
    ],
  },
});
