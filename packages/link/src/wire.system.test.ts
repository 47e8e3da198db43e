import { execFile, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { createReceiver } from "./receiver/receiver.js";

const PYTHON = "/usr/bin/python3";
const ROBOT = fileURLToPath(new URL("./testing/independent_robot.py", import.meta.url));

it("understands a robot that was written from the documented wire format", async ({ skip }) => {
  if (spawnSync(PYTHON, ["-c", "import dissononce"]).status !== 0) skip("needs Debian's python3-dissononce");
  const key = randomBytes(32);
  const receiver = await createReceiver({ listen: "127.0.0.1:0", key });
  onTestFinished(() => receiver.close());
  const alerts = [];
  receiver.on("alert", (alert) => alerts.push(alert));

  await promisify(execFile)(PYTHON, ["-B", ROBOT, receiver.address.split(":")[1], key.toString("hex")]);

  expect(alerts).toMatchObject([{ robot: "python", id: "abababababababab-0", name: "gas", data: { ppm: 410 } }]);
  expect(alerts[0].ageMaxMs).toBeGreaterThanOrEqual(60_000);
  const picture = receiver.picture();
  const documented = (code) => 29_000 + Math.round(2048 * (6 ** (code / 255) - 1));
  expect(picture).toMatchObject({ width: 4, height: 2, pixelFormat: "gray16le", thermalUnits: "centikelvin" });
  expect([...new Uint16Array(picture.data.buffer)]).toEqual([...[0, 51, 204, 255].map(documented), 7, 8, 9, 10]);
  expect(picture.strips[0].ageMaxMs).toBeGreaterThanOrEqual(5000);
  expect(picture.strips[1].ageMaxMs - picture.strips[0].ageMaxMs).toBeCloseTo(85_000, -3);
  expect(receiver.status().ignoredDatagrams).toBe(0);
});
