import { expect, test } from "vitest";
import { describeJson } from "./channel.js";
import { EventChannel } from "./event-channel.js";

function subscribed() {
  const [clock, warnings] = [{ nowMs: 0 }, []];
  const channel = new EventChannel(describeJson("/log", "foxglove.Log"), () => clock.nowMs);
  const { signal } = new AbortController();
  const take = channel.subscribe({ client: {}, signal, wake: () => {}, warn: (text) => warnings.push(text) });
  return { channel, clock, warnings, take: () => take().map((bytes) => JSON.parse(bytes)) };
}

test("the newest of each subject is sent once, with its ages as of then", () => {
  const { channel, clock, take } = subscribed();
  for (const [subject, value] of ["a1", "b1", "a2"]) channel.add({ value, ageMs: 5, ageMaxMs: 9 }, { subject });
  clock.nowMs = 3000;
  expect(take()).toEqual(["1", "2"].map((value) => ({ value, ageMs: 3005, ageMaxMs: 3009 })));
  expect(take()).toEqual([]);
});

test("a flood of other lines evicts no alert, and the viewer hears that it missed some", () => {
  const { channel, take, warnings } = subscribed();
  channel.add({ line: "first" }, "lines");
  take();
  channel.add({ line: "alert" }, "alerts");
  for (let line = 0; line < 5000; line++) channel.add({ line }, "lines");
  const lines = take().map(({ line }) => line);
  expect([lines[0], lines.at(-1), lines.length]).toEqual(["alert", 4999, 1025]);
  expect(warnings).toEqual([expect.stringContaining("missed messages on /log")]);
});
