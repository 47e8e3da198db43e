import { EventEmitter } from "node:events";
import { expect, test } from "vitest";
import { showSender } from "./sender-view.js";

test.each([
  [null, "link lost"],
  ["shutdown", "link closed: the receiver shut down"],
  ["key_revoked", "link closed: the receiver revoked this robot's key"],
])("with a close reason of %s the view says %j", (closeReason, words) => {
  const status = { link: "lost", closeReason, camera: "live", stop: null, stateError: null, rung: null, paths: [] };
  const views = [];
  const display = { live: true, log() {}, refresh() {}, show: (view) => views.push(view) };
  showSender(Object.assign(new EventEmitter(), { status: () => status }), "base", display);
  expect(views[0]()[0]).toContain(`base  ${words}  camera`);
});

test("the log and the view name the receiver that the robot is on", () => {
  let status = { link: "waiting", receiver: null, stop: null, stateError: null, rung: null, paths: [], streams: [] };
  const [lines, views] = [[], []];
  const display = { live: true, log: (line) => lines.push(line), refresh() {}, show: (view) => views.push(view) };
  const sender = Object.assign(new EventEmitter(), { status: () => status });
  showSender(sender, "a:1 or b:1", display);
  for (const change of [{ link: "up", receiver: "a:1" }, { link: "lost" }, { link: "up", receiver: "b:1" }]) {
    status = { ...status, ...change };
    sender.emit("status", status);
  }
  expect(lines).toEqual(["connecting to a:1 or b:1", "link up to a:1", "link lost to a:1", "link up to b:1"]);
  expect(views[0]()[0]).toContain("b:1  link up");
});
