import { defineConfig } from "vitest/config";

const never = ["**/node_modules/**", "dist/**"];
const setupFiles = ["scripts/temporary-state.ts"];

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "unit",
          setupFiles,
          include: ["**/*.test.ts"],
          exclude: [...never, "**/*.{install,system,timed,soak}.test.ts"],
          testTimeout: 60_000,
          // Vitest would leave a core idle, which on two cores doubles the time.
          maxWorkers: "100%",
        },
      },
      // These mostly wait, so several share a core. Projects start in order of name, and the installs take longest.
      ...["install", "system"].map((name) => ({
        test: {
          name,
          setupFiles,
          include: [`**/*.${name}.test.ts`],
          exclude: never,
          testTimeout: 180_000,
          maxWorkers: 3,
          sequence: { groupOrder: 1 },
        },
      })),
      // These judge real-time figures, so each file has the machine to itself.
      {
        test: {
          name: "timed",
          setupFiles,
          include: ["**/*.timed.test.ts"],
          exclude: never,
          testTimeout: 300_000,
          fileParallelism: false,
          sequence: { groupOrder: 2 },
        },
      },
      {
        test: {
          name: "soak",
          setupFiles,
          include: ["**/*.{soak,install}.test.ts", "**/kills.system.test.ts"],
          provide: { soak: true },
          exclude: never,
          testTimeout: 3_600_000,
          fileParallelism: false,
          sequence: { groupOrder: 3 },
        },
      },
    ],
  },
});
