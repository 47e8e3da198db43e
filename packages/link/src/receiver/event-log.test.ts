import { expect, test } from "vitest";
import { EventLog } from "./event-log.js";

const made = { atMs: 0, earliestMs: -10 };
const alert = (value) => ({ type: "alert", robot: "rover", id: `a-${value}`, name: "gas", value, made });
const sample = (name, value) => ({ type: "sample", robot: "rover", name, value, made });
const readerOf = (log, now = () => 0) => log.reader(now, () => ({ type: "status" }));

function rest(next) {
  const events = [];
  for (let event = next(); event; event = next()) if (event.type !== "status") events.push(event);
  return events;
}

test("a late reader gets the last 1,024 alerts, aged as of when it reads", () => {
  const log = new EventLog(() => "rover");
  for (let i = 0; i < 1024; i++) log.addAlert(alert(i));
  const events = rest(readerOf(log, () => 5000));
  expect(events.map(({ data }) => data)).toEqual([...Array(1024).keys()]);
  expect(events[0].ageMs).toBe(5000);
});

test("a reader that falls further behind is told how many it missed, and holds up no other", () => {
  const log = new EventLog(() => "rover");
  const [slow, quick] = [readerOf(log), readerOf(log)];
  for (let i = 0; i < 1500; i++) {
    log.addAlert(alert(i));
    expect(quick().data).toBe(i);
    if (i < 10) slow();
  }
  const [first, ...kept] = rest(slow);
  expect([first, kept[0].data, kept.length]).toEqual([
    { type: "missed_alerts", robot: "rover", count: 466 },
    476,
    1024,
  ]);
});

test("alerts come first, and then only the newest value of each name", () => {
  const log = new EventLog(() => "rover");
  for (const value of [1, 2, 3]) log.addSample(sample("battery", value));
  log.addAlert(alert(0));
  expect(rest(readerOf(log))).toMatchObject([{ type: "alert" }, { name: "battery", value: 3 }]);
});

test("a busy name crowds out neither a quiet one nor the status", () => {
  const log = new EventLog(() => "rover");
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
  const log = new EventLog(() => "rover");
  for (let i = 0; i < 300; i++) log.addSample(sample(`n${i}`, i));
  const events = rest(readerOf(log));
  expect([events.length, events[0].name]).toEqual([256, "n44"]);
});
