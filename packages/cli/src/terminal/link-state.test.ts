import { expect, test } from "vitest";
import { changeLogger } from "./link-state.js";

test("without a terminal, changes of state are logged once, and camera is told from link", () => {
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
    logChanges({ link, camera, rung }, "rover");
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
  logChanges({ link: "waiting" }, "");
  for (const robot of ["rover", "twin", "twin"]) logChanges({ link: "up", camera: "live", rung: 8 }, robot);
  expect(said).toEqual(["link up to rover", "the robot has changed: twin takes the place of rover, with the same key"]);
});
