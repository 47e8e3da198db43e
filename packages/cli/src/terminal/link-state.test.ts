import { expect, test } from "vitest";
import { pathOf } from "../../../adapters/src/paths/testing/path-status.js";
import { changeLogger } from "./link-state.js";

test("without a terminal, changes of state are logged once, for camera and link separately", () => {
  const said = [];
  const logChanges = changeLogger({ live: false, log: (message) => said.push(message) });
  for (const [link, camera, rung] of [
    ["waiting", "unknown", null],
    ["up", "live", 8],
    ["up", "live", 10],
    ["up", "stalled", 10],
    ["up", "stalled", 10],
    ["lost", "unknown", null],
    ["up", "live", 4],
  ]) {
    logChanges({ paths: [], link, camera, rung, streams: [] }, "rover");
  }
  expect(said).toEqual([
    "link up to rover",
    "rung 8 (81 kbps)",
    "camera stalled: no new frames",
    "link lost to rover",
    "link up to rover",
    "camera live",
    "rung 4 (40 kbps)",
  ]);
});

test("a change of robot is logged, though the link never went down", () => {
  const said = [];
  const logChanges = changeLogger({ live: true, log: (message) => said.push(message) });
  logChanges({ paths: [], link: "waiting" }, "");
  for (const robot of ["rover", "twin", "twin"])
    logChanges({ robot, paths: [], link: "up", camera: "live", rung: 8, streams: [] }, robot);
  expect(said).toEqual(["link up to rover", "the robot has changed: twin takes the place of rover, with the same key"]);
});

test("a stream's pause, weight and camera are logged as they change", () => {
  const said = [];
  const logChanges = changeLogger({ live: true, log: (message) => said.push(message) });
  const front = { name: "front", weight: 1, paused: false, camera: "live" };
  for (const rear of [{}, { paused: true }, { paused: true }, { weight: 2, camera: "stalled" }])
    logChanges(
      { paths: [], link: "up", camera: "live", streams: [front, { ...front, name: "rear", ...rear }] },
      "rover",
    );
  expect(said.slice(1)).toEqual([
    "stream rear paused",
    "stream rear running",
    "stream rear has weight 2",
    "camera of rear stalled: no new frames",
  ]);
});

test("a camera that has had no frame since a restart is never logged as live", () => {
  const said = [];
  const logChanges = changeLogger({ live: true, log: (message) => said.push(message) });
  const logCameras = (camera) => {
    const streams = ["front", "rear"].map((name) => ({ name, weight: 1, paused: false, camera }));
    logChanges({ paths: [], link: "up", camera, streams }, "rover");
  };
  for (const camera of ["stalled", "unknown", "none", "stalled", "none"]) logCameras(camera);
  expect(said.splice(0).slice(1)).toEqual(["camera stalled: no new frames", "camera of rear stalled: no new frames"]);
  logCameras("live");
  expect(said).toEqual(["camera live", "camera of rear live"]);
});

test("a failure to save the state is logged once, also without a link, and so is its end", () => {
  const said = [];
  const logChanges = changeLogger({ live: true, log: (message) => said.push(message) });
  for (const stateError of [null, "the disk is full", "the disk is full", null])
    logChanges({ paths: [], link: "waiting", stateError }, "");
  expect(said).toEqual(["STATE NOT SAVED: the disk is full", "the state is saved again"]);
});

test.each([
  ["shutdown", "the sender shut down"],
  ["key_changed", "the robot changed its key"],
  ["key_revoked", "the robot's key was revoked"],
])("a close for %s is logged once, even during an outage", (reason, words) => {
  const said = [];
  const logChanges = changeLogger({ live: true, log: (message) => said.push(message) });
  for (const closeReason of [null, reason, reason])
    logChanges({ paths: [], robot: "rover", link: "lost", closeReason }, "rover");
  expect(said).toEqual(["link lost to rover", `link closed to rover: ${words}`]);
});

test("a path is logged when it goes down or comes back, and not when it turns idle", () => {
  const said = [];
  const logChanges = changeLogger({ live: true, log: (message) => said.push(message) }, "rover: ");
  for (const state of ["active", "idle", "down", "down", "idle", "active"])
    logChanges({ link: "up", streams: [], paths: [pathOf("wifi", state), pathOf("lte", "active")] }, "rover");
  expect(said).toEqual(["link up to rover", "rover: path wifi down", "rover: path wifi up"]);
});
