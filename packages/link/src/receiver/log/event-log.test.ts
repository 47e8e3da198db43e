import { expect, test } from "vitest";
import { EventLog } from "./event-log.js";

const made = { atMs: 0, earliestMs: -10 };
const sample = (name, value) => ({ type: "sample", robot: "rover", name, value, made });
const logOf = (...alerts) =>
  new EventLog(
    () => "rover",
    { reader: () => () => alerts.shift() },
    () => {},
  );
const readerOf = (log) =>
  log.reader(
    () => 0,
    () => ({ type: "status" }),
  );

function rest(next) {
  const events = [];
  for (let event = next(); event; event = next()) if (event.type !== "status") events.push(event);
  return events;
}

test("alerts come first, and then only the newest value of each name", () => {
  const log = logOf({ type: "alert" });
  for (const value of [1, 2, 3]) log.addSample(sample("battery", value));
  expect(rest(readerOf(log))).toMatchObject([{ type: "alert" }, { name: "battery", value: 3 }]);
});

test("a busy name crowds out neither a quiet one nor the status", () => {
  const log = logOf();
  const next = readerOf(log);
  log.addSample(sample("busy", 0));
  log.addSample(sample("quiet", 0));
  const heard = Array.from({ length: 6 }, (_, i) => {
    log.addSample(sample("busy", i));
    log.noteStatusDue();
    return next().name ?? "status";
  });
  expect(new Set(heard)).toEqual(new Set(["busy", "quiet", "status"]));
});

test("past 256 names, as from a robot that was restarted, the quietest goes", () => {
  const log = logOf();
  for (let i = 0; i < 300; i++) log.addSample(sample(`n${i}`, i));
  const events = rest(readerOf(log));
  expect([events.length, events[0].name]).toEqual([256, "n44"]);
});

test("a message that has to make room is discarded, and one that was discarded is given to no reader", () => {
  const [log, discarded] = [logOf(), []];
  for (let id = 0; id < 4098; id++) {
    const delivery = { begin: () => (id === 2 ? undefined : () => {}), discard: () => discarded.push(id) };
    log.addChannelEvent({ type: "message", robot: "rover", id, tag: "map", value: 1, made, delivery });
  }
  const next = readerOf(log);
  expect([discarded, next(), next()]).toMatchObject([[0, 1], { type: "missed_events", count: 2 }, { id: 3 }]);
});
