// A run in which two users and a program take turns with one robot.

import type { AuditAction } from "@emberlink/link";
import type { RecordedEvent } from "../format.js";
import { aged, STARTED_AT, scriptedRun, statusOf } from "./scripted-run.js";

/** Neither a page nor a terminal may act on this name. */
export const HOSTILE_NAME = "<b>bo\x1b[2J";
const robot = "ant";

function eventsAt(atMs: number): RecordedEvent[] {
  const time = new Date(STARTED_AT.getTime() + atMs).toISOString();
  const by = (user: string | null, action: AuditAction): RecordedEvent => ({
    ...{ type: "audit", time, user, robot: action.action.startsWith("sign") ? null : robot, monotonicMs: atMs },
    ...action,
  });
  const drive = (forward: number, origin?: string): RecordedEvent[] => [
    {
      type: "command",
      robot,
      id: `${atMs}`,
      name: "drive",
      data: { forward, turn: 0 },
      pictureAgeMaxMs: 90,
      origin,
      ...aged(atMs, 0),
    },
    { type: "outcome", of: "command", robot, id: `${atMs}`, name: "drive", outcome: "delivered" },
  ];
  if (atMs >= 3000 && atMs <= 5000) return drive(atMs < 5000 ? 1 : 0);
  if (atMs >= 14_000 && atMs < 15_000) return drive(1, "socket");
  const lamp = {
    name: "light",
    kind: "switch",
    label: "Lamp",
    state: "light",
    confirm: false,
    key: null,
    gamepad: null,
  } as const;
  const script: Record<number, RecordedEvent[]> = {
    500: [{ type: "controls", robot, controls: [lamp] }],
    1000: [by("ana", { action: "sign_in", role: "driver", address: "192.0.2.7" })],
    2000: [by("ana", { action: "control_taken" })],
    6000: [
      by("ana", { action: "command", name: "light", data: true, id: "c1" }),
      { type: "refusal", robot, name: "light", id: "c1", reason: "too hot", ...aged(atMs, 0) },
      { type: "outcome", of: "command", robot, id: "c1", name: "light", outcome: "delivered" },
    ],
    10000: [
      by("ana", { action: "control_ended", reason: "taken" }),
      by(HOSTILE_NAME, { action: "control_taken", from: "ana" }),
      ...drive(0),
    ],
    15000: [by(null, { action: "stop", id: "s1" }), { type: "stop", robot, id: "s1", confirmed: false }],
    16000: [
      { type: "outcome", of: "release", robot, id: "c2", stop: "s1", outcome: "expired" },
      by(HOSTILE_NAME, { action: "release", stop: "s1", id: "c2" }),
    ],
    17000: [by("ana", { action: "acknowledge", id: "a1", name: "gas" })],
  };
  return script[atMs] ?? [];
}

/** Returns the file's bytes. */
export function teamRun(): Buffer {
  const run = scriptedRun(20, (recorder, atMs) => {
    if (atMs % 250 === 0) recorder.event(statusOf(robot, "up", [], atMs));
    for (const event of eventsAt(atMs)) recorder.event(event);
  });
  return Buffer.concat([...run]);
}
