import { expect, test } from "vitest";
import { AlertLog } from "./alert-log.js";
import { ChangeJournal } from "./change-journal.js";
import { EventLog } from "./event-log.js";
import { fleetReader } from "./fleet-reader.js";

test.each([3000, 5000])("a robot's flood of %i alerts neither pushes out another's nor makes it wait", (count) => {
  const journal = new ChangeJournal();
  const sessions = ["noisy", "quiet"].map((robot, i) => {
    const alerts = new AlertLog({ open: [], add() {}, close() {} }, () => {}, 0);
    return {
      robot,
      alerts,
      log: new EventLog(
        () => robot,
        alerts,
        () => journal.add(sessions[i]),
      ),
      status() {},
    };
  });
  const raise = ({ robot, alerts, log }) =>
    alerts.add({ robot, name: "gas", value: 1, made: { atMs: 0, earliestMs: 0 } }, 0, () => log.noteAlert());
  const next = fleetReader(
    () => undefined,
    () => undefined,
    () => 0,
    () => sessions,
    journal,
  );
  expect(next()).toBeUndefined();
  raise(sessions[0]);
  raise(sessions[1]);
  for (let i = 1; i < count; i++) raise(sessions[0]);
  expect([next(), next(), next()]).toMatchObject([
    { type: "missed_alerts", robot: "noisy", count: count - 1024 },
    { type: "alert", robot: "quiet" },
    { type: "alert", robot: "noisy" },
  ]);
});
