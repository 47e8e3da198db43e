import { EventEmitter } from "node:events";
import { monotonicMs } from "@emberlink/link";
import { expect, test } from "vitest";
import { pathOf } from "../../../adapters/src/paths/testing/path-status.js";
import { logReceiver } from "./receiver-log.js";
import { showReceiver } from "./receiver-view.js";

const HEALTHY = {
  link: "up",
  camera: "live",
  stop: null,
  clash: false,
  stateError: null,
  picture: {},
  pictureAgeMs: 100,
  pictureAgeMaxMs: 120,
  rung: null,
  streams: [],
  paths: [],
};

/** `statuses` gives, by robot, what differs from health. */
function show(statuses, { alerts = [], fleet = false } = {}) {
  const robots = Object.keys(statuses);
  const receiver = Object.assign(new EventEmitter(), {
    robots,
    status: (robot = robots[0]) => ({ ...HEALTHY, robot, ...statuses[robot] }),
    picture: () => undefined,
    openAlerts: () => alerts,
  });
  const [said, views] = [[], []];
  const display = { live: true, log: (line) => said.push(line), refresh() {}, show: (view) => views.push(view) };
  logReceiver(receiver, display, fleet);
  showReceiver(receiver, display, { fleet });
  return { receiver, said, lines: () => views[0](120, 40).map((line) => line.trim()) };
}
const aged = (ageMs) => ({ robot: "rover", ageMs, ageMaxMs: ageMs + 20, monotonicMs: monotonicMs() });

test("an old value is marked as stale, and another robot's is not shown", () => {
  const { receiver, lines } = show({ rover: {} });
  receiver.emit("telemetry", { ...aged(50_000), name: "gas", value: 4 });
  receiver.emit("telemetry", { ...aged(0), name: "tilt", value: 2, robot: "twin" });
  // Dated ahead, so that it is fresh however slowly the test runs.
  receiver.emit("telemetry", { ...aged(-60_000), name: "pose", value: 1 });
  expect(lines().slice(2)).toEqual([
    expect.stringMatching(/^5\d s old {2}STALE {2}gas 4$/),
    expect.stringMatching(/old {2}pose 1$/),
  ]);
});

test.each([
  [{ link: "lost" }, "LINK LOST"],
  [{ link: "lost", closeReason: "shutdown" }, "LINK CLOSED: the sender shut down"],
  [{ camera: "none" }, "NO FRAMES"],
  [{ streams: [{ name: "front" }, { name: "rear", camera: "stalled" }] }, "rear STALLED"],
  [{ paths: [pathOf("wifi", "down"), pathOf("lte", "active")] }, "wifi DOWN"],
  [{ stateError: "the disk is full" }, "STATE NOT SAVED"],
  [{ stop: { confirmed: true, vehicle: "refused" } }, "STOP HELD: the vehicle has refused"],
  [{ stop: { confirmed: true, vehicle: "obeyed" } }, "STOPPED: the vehicle has obeyed"],
])("in a fleet a robot with %j comes first, as %s", (status, words) => {
  const [first, second] = show({ ant: {}, bee: status }, { fleet: true }).lines();
  expect([first, second]).toEqual([expect.stringMatching(`^bee .*${words}`), "ant  picture age 100 ms"]);
});

test("an open alert from an earlier run is logged and shown, until it is acknowledged", () => {
  const alerts = [{ ...aged(600_000), name: "gas", data: 4, restored: true }];
  const { said, lines } = show({ rover: {} }, { alerts });
  expect(said).toEqual(["open alert from rover, 10 min old, from an earlier run: gas 4"]);
  expect(lines()).toContain("!  10 min old  gas 4");
  alerts.pop();
  expect(lines().join()).not.toContain("gas");
});
