import { expect, test } from "vitest";
import { RetrySchedule } from "./retry-schedule.js";

const [A, B] = [{ name: "a" }, { name: "b" }];

test("an outage keeps the order, doubles the wait up to a minute, and obeys a longer one that is asked for", () => {
  const schedule = new RetrySchedule();
  const waitsMs = Array.from({ length: 8 }, () => {
    schedule.noteUnavailable(0);
    return schedule.next([A, B]).atMs;
  });
  expect(waitsMs).toEqual([1000, 2000, 4000, 8000, 16_000, 32_000, 60_000, 60_000]);
  schedule.pauseUntil(90_000);
  schedule.noteUnavailable(0);
  expect(schedule.next([A, B])).toEqual({ item: A, atMs: 90_000 });
});

test("an item that keeps being refused delays a new one by a second at most", () => {
  const schedule = new RetrySchedule();
  for (let count = 0; count < 50; count++) expect(schedule.noteRefusal(A, true, 0)).toBe(0);
  expect(schedule.next([A])).toEqual({ item: A, atMs: 60_000 });
  expect(schedule.next([A, B])).toEqual({ item: B, atMs: 1000 });
});

test("after refusals the newest goes first, and once one is delivered the rest have their order back, once", () => {
  const [schedule, C, D] = [new RetrySchedule(), { name: "c" }, { name: "d" }];
  schedule.noteRefusal(A, false, 0);
  expect(schedule.next([A, B, C, D]).item).toBe(D);
  schedule.noteDelivery();
  expect(schedule.next([A, B, C])).toEqual({ item: A, atMs: 0 });
  schedule.noteRefusal(A, false, 0);
  schedule.noteDelivery();
  expect(schedule.next([A, B]).item).toBe(B);
});

test("only a refusal that blames the item, after a delivery of another, is a strike", () => {
  const schedule = new RetrySchedule();
  const strikes = [true, true, false, true].map((blames) => {
    schedule.noteDelivery();
    return schedule.noteRefusal(A, blames, 0);
  });
  expect(strikes).toEqual([0, 1, 1, 2]);
});
