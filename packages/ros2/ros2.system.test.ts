// The ROS 2 package. What needs no ROS is always tested; the rest runs wherever `import rclpy` works.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, type TestContext, test } from "vitest";
import { type Command, succeeds } from "../../bench/programs.js";
import { Launch, scratchFolder, skipAloud } from "../../bench/system/launch.js";

const PYTHON = "/usr/bin/python3";
const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const canImport = (modules: string): boolean => succeeds([PYTHON, "-c", `import ${modules}`]);
const unittest = (folder: string): string[] => ["-m", "unittest", "discover", "--buffer", "-s", here(folder)];

async function run(context: TestContext, command: Command, env: NodeJS.ProcessEnv): Promise<string> {
  const { status, stdout, stderr } = await new Launch(context, command, { PYTHONDONTWRITEBYTECODE: "1", ...env }).ended;
  expect(status, stdout + stderr).toBe(0);
  return stderr;
}

test("the package has the version of the npm package", () => {
  const { version } = JSON.parse(readFileSync(here("../../package.json"), "utf8"));
  expect(readFileSync(here("emberlink_ros/package.xml"), "utf8")).toContain(`<version>${version}</version>`);
});

test("the tests that need no ROS pass", async (context) => {
  skipAloud(context, !canImport("numpy, yaml") && `it needs ${PYTHON} with numpy and yaml`);
  const env = { PYTHONPATH: `${here("emberlink_ros")}:${here("../python")}` };
  const command: Command = [PYTHON, "-W", "error", ...unittest("tests/without_ros")];
  expect(await run(context, command, env)).toMatch(/Ran [1-9]\d* tests/);
});

test("colcon builds the package, and its node passes the tests with ROS 2", { timeout: 600_000 }, async (context) => {
  // The job on the official images sets this, so that it cannot pass by skipping.
  if (!process.env.EMBERLINK_NEEDS_ROS) skipAloud(context, !canImport("rclpy") && "it needs ROS 2 to be sourced");
  const workspace = scratchFolder(context);
  const script = `cd "$1" && colcon build --base-paths "$2" && . install/setup.sh && shift 2 && exec "$@"`;
  const tests: Command = ["sh", "-c", script, "-", workspace, here("."), PYTHON, ...unittest("tests/with_ros")];
  // DDS announces itself on every interface, and a test's cmd_vel must not reach a real robot.
  const isolated: Command = ["unshare", "--net", "sh", "-c", 'ip link set lo up multicast on && exec "$@"', "-"];
  const command: Command = succeeds([...isolated, "true"]) ? [...isolated, ...tests] : tests;
  const env = { NODE: process.execPath, ROS_LOCALHOST_ONLY: "1", ROS_LOG_DIR: join(workspace, "log") };
  expect(await run(context, command, env)).toMatch(/Ran [1-9]\d* tests/);
});
