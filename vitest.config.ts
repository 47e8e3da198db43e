import { defineConfig } from "vitest/config";

const never = ["**/node_modules/**", "dist/**"];

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "unit",
          include: ["**/*.test.ts"],
          exclude: [...never, "**/*.system.test.ts", "**/*.soak.test.ts"],
          testTimeout: 60_000,
          // Vitest would leave a core idle, which on two cores doubles the time.
          maxWorkers: "100%",
        },
      },
      // These run in real time, so they take turns.
      {
        test: {
          name: "system",
          include: ["**/*.system.test.ts"],
          exclude: never,
          testTimeout: 180_000,
          fileParallelism: false,
        },
      },
      {
        test: {
          name: "soak",
          include: ["**/*.soak.test.ts"],
          exclude: never,
          testTimeout: 3_600_000,
          fileParallelism: false,
        },
      },
    ],
  },
});
