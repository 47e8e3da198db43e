import { cpSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { monotonicMs } from "@emberlink/link";
import { expect, test } from "vitest";
import { eventually, PATIENCE } from "../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { EventQueue } from "./event-queue.js";
import { eventOf } from "./stored-event.js";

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

test("a queue that writes behind loses only open alerts to a kill", async () => {
  const [folder, afterKill] = [scratchFolder(), scratchFolder()];
  const setup = { openAlerts: () => [], warn() {}, writesBehind: true };
  const first = new EventQueue({ ...setup, folder });
  const acknowledged = { type: "acknowledged", robot: "rover", id: "3", time: "2026-01-01T00:00:01.000Z" };
  const entry = { type: "audit", action: "sign_out", robot: null, user: "ann", time: acknowledged.time };
  for (const event of [alertOf(1), alertOf(2), alertOf(3), acknowledged, entry, entry]) first.add(event);
  // A busy machine may delay the thread that writes. This waits for it, and lets no background work run.
  const last = `${[...first.waiting].at(-1).record}.v1`;
  const untilMs = Date.now() + PATIENCE.timeoutMs;
  while (!statSync(join(folder, last), { throwIfNoEntry: false })?.size && Date.now() < untilMs);
  cpSync(folder, afterKill, { recursive: true });
  await first.close();
  const [killed, closed] = [afterKill, folder].map((each) => new EventQueue({ ...setup, folder: each }));
  expect([...killed.waiting].map(eventOf).slice(-4)).toMatchObject([
    { type: "alert", id: "3" },
    acknowledged,
    entry,
    entry,
  ]);
  expect([killed.size < 6, closed.size]).toEqual([true, 6]);
  await Promise.all([killed.close(), closed.close()]);
});
