import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { monotonicMs } from "@emberlink/link";
import { expect, test } from "vitest";
import { eventually } from "../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { EventQueue } from "./event-queue.js";

const alertOf = (id, robot = "rover") => ({
  ...{ type: "alert", robot, id: String(id), name: "gas", data: null, raisedAt: "2026-01-01T00:00:00.000Z" },
  ...{ ageMs: 10, ageMaxMs: 20, monotonicMs: monotonicMs() },
});
const waitingIn = (queue) => [...queue.waiting].map(({ alert }) => `${alert.robot} ${alert.id}`);

test("the ids that are done are bounded, but one that is still open is never forgotten", async () => {
  const folder = scratchFolder();
  const setup = { folder, openAlerts: () => [alertOf(0)], warn() {}, limits: { waiting: 5, done: 3 } };
  const first = new EventQueue(setup);
  for (let id = 0; id < 20; id++) {
    first.add(alertOf(id));
    first.finish([...first.waiting][0]);
  }
  await first.close();
  expect(readdirSync(folder).length).toBeLessThanOrEqual(7);
  const second = new EventQueue(setup);
  for (const alert of [alertOf(0), alertOf(19), alertOf(19, "other"), alertOf(19, "other")]) second.add(alert);
  expect(waitingIn(second)).toEqual(["other 19"]);
  await second.close();
});

test("a damaged record costs only itself, and a file of a later version is left alone", async () => {
  const [folder, warnings] = [scratchFolder(), []];
  const setup = { folder, openAlerts: () => [], warn: (warning) => warnings.push(warning) };
  const first = new EventQueue(setup);
  for (const id of [1, 2]) first.add(alertOf(id));
  await first.close();
  const [oldest] = readdirSync(folder).sort();
  for (const name of [oldest, oldest.replace(".v1", ".v2")]) writeFileSync(join(folder, name), '{"alert":');
  const second = new EventQueue(setup);
  await second.close();
  expect([waitingIn(second), readdirSync(folder).length]).toEqual([["rover 2"], 2]);
  await eventually(() => expect(warnings).toMatchObject([{ code: "state" }]));
});
