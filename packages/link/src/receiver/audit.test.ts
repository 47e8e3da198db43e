import { expect, test } from "vitest";
import { eventually, startOperator, startPair } from "../testing/ends.js";
import { type AuditEvent, audit } from "./audit.js";
import type { LinkEvent } from "./events.js";
import type { Receiver } from "./types.js";

async function readAll(receiver: Receiver): Promise<LinkEvent[]> {
  const events = receiver.events();
  await receiver.close();
  const read = [];
  for await (const event of events) read.push(event);
  return read;
}

test("an action is emitted with the wall clock's time, also after the close", async () => {
  const { receiver } = await startOperator();
  const events: AuditEvent[] = [];
  receiver.on("audit", (event) => events.push(event));
  const beforeMs = Date.now();
  audit(receiver, { action: "control_taken", robot: "rover", user: "ana" });
  await receiver.close();
  audit(receiver, { action: "sign_out", reason: "closed", robot: null, user: "ana" });
  expect(events).toMatchObject([
    { type: "audit", action: "control_taken", robot: "rover", user: "ana" },
    { type: "audit", action: "sign_out", robot: null },
  ]);
  expect(Date.parse(events[0].time)).toBeGreaterThanOrEqual(beforeMs);
});

test("a flood of other events evicts no audit event", async () => {
  const { receiver } = await startPair();
  await eventually(() => expect(receiver.status().link).toBe("up"));
  audit(receiver, { action: "stop", id: receiver.stop(), robot: null, user: "ana" });
  for (let i = 0; i < 5000; i++) receiver.command("rover", "drive");
  expect((await readAll(receiver)).filter(({ type }) => type === "audit")).toMatchObject([{ user: "ana" }]);
});

test("a reader that falls behind is told how many it missed, and the robots' events do not wait for the rest", async () => {
  const { receiver } = await startOperator();
  for (let i = 0; i < 5000; i++) audit(receiver, { action: "download", name: `${i}`, robot: "rover", user: "ana" });
  const events = await readAll(receiver);
  expect(events.slice(0, 3)).toMatchObject([
    { type: "missed_events", robot: null, of: "audit", count: 904 },
    { type: "audit", name: "904" },
    { type: "status" },
  ]);
  expect(events.filter(({ type }) => type === "audit")).toHaveLength(4096);
});
