import { expect, test } from "vitest";
import { AlertLog } from "./alert-log.js";
import { EventLog } from "./event-log.js";
import { fleetReader } from "./fleet-reader.js";

test("a robot's flood of alerts neither pushes out another's nor makes it wait", () => {
  const sessions = ["noisy", "quiet"].map((robot) => {
    const alerts = new AlertLog({ open: [], add() {}, close() {} }, () => {}, 0);
    return { robot, alerts, log: new EventLog(() => robot, alerts), status() {} };
  });
  const raise = ({ robot, alerts, log }) =>
    alerts.add({ robot, name: "gas", value: 1, made: { atMs: 0, earliestMs: 0 } }, 0, () => log.noteAlert());
  const next = fleetReader(
    () => undefined,
    () => undefined,
    () => 0,
    () => sessions,
  );
  raise(sessions[1]);
  for (let i = 0; i < 3000; i++) raise(sessions[0]);
  expect([next(), next(), next()]).toMatchObject([
    { type: "missed_alerts", robot: "noisy", count: 3000 - 1024 },
    { type: "alert", robot: "quiet" },
    { type: "alert", robot: "noisy" },
  ]);
});
