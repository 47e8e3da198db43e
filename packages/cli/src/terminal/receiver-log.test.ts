import { EventEmitter } from "node:events";
import { expect, test } from "vitest";
import { logReceiver } from "./receiver-log.js";

test("in a fleet each robot's changes are followed apart, and every message names its robot", () => {
  const [receiver, said] = [Object.assign(new EventEmitter(), { openAlerts: () => [] }), []];
  logReceiver(receiver, { live: false, log: (message) => said.push(message) }, true);
  const status = (robot, camera) =>
    receiver.emit("status", { robot, camera, link: "up", rung: 8, streams: [], paths: [] });
  for (const camera of ["live", "stalled"]) {
    status("ant", camera);
    status("bee", "live");
  }
  receiver.emit("stall", { robot: "bee", kind: "telemetry", name: "pose", ageMs: 500 });
  receiver.emit("stall", { robot: "bee", kind: "topic", name: "scan", ageMs: 500 });
  receiver.emit("clash", { robot: "ant", active: true, addresses: ["192.0.2.7:1", "192.0.2.8:1"] });
  receiver.emit("audit", { robot: "ant", user: "ana", action: "control_taken", from: "bo" });
  receiver.emit("audit", { robot: null, user: null, action: "stop" });
  expect(said).toEqual([
    "link up to ant",
    "link up to bee",
    "ant: camera stalled: no new frames",
    "bee: pose stopped updating 500 ms ago",
    "bee: topic scan stopped updating 500 ms ago",
    expect.stringContaining("192.0.2.7:1 and 192.0.2.8:1 are running with the key of ant"),
    "ant: ana got control from bo",
    "a program gave a stop to every robot",
  ]);
});
