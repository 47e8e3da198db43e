import { drain, RobotEndpoint } from "@emberlink/protocol";
import { expect, onTestFinished, test } from "vitest";
import { nodeCrypto } from "../runtime/node-crypto.js";
import { OperatorStorage } from "../state/operator-storage.js";
import { StatesByKey } from "../state/states-by-key.js";
import { KEY } from "../testing/ends.js";
import { RobotSession } from "./robot-session.js";
import { SessionKey } from "./session-key.js";

/** A robot raises an alert every millisecond that the session leaves free, and each takes the session 20 ms. */
function flood(alone) {
  let nowMs = 0;
  const [address, warnings] = [{ host: "robot", port: 1 }, []];
  const robot = new RobotEndpoint({ crypto: nodeCrypto, key: KEY, name: "r", ladder: "wide", pinnedRung: 500 }, 0);
  let busyMs = 0;
  const states = new StatesByKey((keyId) => new OperatorStorage(undefined, keyId, () => {}));
  const session = new RobotSession(
    { key: new SessionKey(KEY, states), name: "noisy", slot: 0 },
    {
      clock: { now: () => nowMs, suspends: 0 },
      now: () => nowMs,
      adapters: [],
      journal: { add() {} },
      timers: { run: (task) => task() },
      warn: (warning) => warnings.push(warning),
      transmit: ({ datagram }) => robot.handleDatagram(datagram, address, nowMs),
      emit: (event) => {
        if (event?.type === "alert") [nowMs, busyMs] = [nowMs + 20, busyMs + 20];
      },
    },
  );
  onTestFinished(() => session.close());
  robot.setAddresses([address]);
  for (; nowMs < 6000; nowMs += 10) {
    if (robot.view(nowMs).pendingAlerts < 2) robot.channels.alerts.raise("gas", "1", nowMs, nowMs);
    robot.handleTimeout(nowMs);
    drain(
      robot,
      () => nowMs,
      ({ datagram }) => session.receive(datagram, address, alone),
      () => {},
    );
  }
  return { share: busyMs / nowMs, warnings };
}

test("one robot of several gets about half of the receiver's time, and a lone one all that it wants", () => {
  const [lone, shared] = [flood(true), flood(false)];
  expect(lone.share).toBeGreaterThan(0.6);
  expect(shared.share).toBeLessThan(0.56);
  expect([lone.warnings, shared.warnings]).toMatchObject([[], [{ code: "noisy_robot", robot: "noisy" }]]);
});
