import { expect, test } from "vitest";
import type { AlertRow } from "../messages.js";
import { AlertOrder, COLLAPSED_ENTRIES, CROWD, REORDER_GAP_MS, SETTLE_MS } from "./alert-order.js";

/** The first two groups are in view. */
function start() {
  const [order, groups] = [new AlertOrder(), new Map<string, AlertRow>()];
  let serial = 0;
  const follow = (nowMs: number) => order.follow(groups, (key) => order.keys.indexOf(key) < 2, nowMs);
  const raise = (key: string, nowMs: number, entryCount = 1) => {
    groups.set(key, { serial: ++serial, entries: Array(entryCount) } as AlertRow);
    return follow(nowMs);
  };
  for (const key of "abc") raise(key, 0);
  return { order, groups, follow, raise };
}

test("a new group goes on top at once, and a tap waits until the groups have stopped moving", () => {
  const { order, groups, follow, raise } = start();
  expect([raise("d", 100), order.keys.join("")]).toEqual([true, "dcba"]);
  expect([order.settled(99 + SETTLE_MS), order.settled(100 + SETTLE_MS)]).toEqual([false, true]);
  groups.delete("d");
  expect([follow(5000), order.settled(5000)]).toEqual([false, false]);
});

test("a repeat moves nothing if its line is in view, and otherwise comes on top once the lines have rested", () => {
  const { order, follow, raise } = start();
  expect([raise("b", 10_000), order.keys.join("")]).toEqual([false, "cba"]);
  expect([raise("a", 10_100), order.keys.join("")]).toEqual([true, "abc"]);
  expect(raise("c", 10_200)).toBe(false);
  expect([follow(10_100 + REORDER_GAP_MS), order.keys.join("")]).toEqual([true, "cab"]);
});

test("during a flood of more names than fit, most taps count", () => {
  const { order, raise } = start();
  const settled = Array.from({ length: 600 }, (_, n) => {
    raise("abc"[n % 3]!, 100 * n);
    return order.settled(100 * n);
  });
  expect(settled.filter(Boolean).length).toBeGreaterThan(450);
});

test("a tap also waits after a line has grown by an entry, but not through a flood that keeps its height", () => {
  const { order, raise } = start();
  raise("c", 10_000, COLLAPSED_ENTRIES);
  expect(order.settled(10_001)).toBe(false);
  raise("c", 20_000, COLLAPSED_ENTRIES + 1);
  expect(order.settled(20_001)).toBe(true);
});

test("while a large fleet raises new groups all the time, most taps count, and nothing moves under a pointer", () => {
  const { order, groups, follow, raise } = start();
  for (let n = 0; n < CROWD; n++) raise(`first ${n}`, 0);
  const settled = Array.from({ length: 600 }, (_, n) => {
    raise(`${n}`, 100 * n);
    return order.settled(100 * n);
  });
  expect(settled.filter(Boolean).length).toBeGreaterThan(450);
  expect([order.follow(groups, () => false, 100_000, true), order.keys[0]]).toEqual([false, "570"]);
  expect([follow(100_000), order.keys[0]]).toEqual([true, "599"]);
});
