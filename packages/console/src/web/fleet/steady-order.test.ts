import { expect, test } from "vitest";
import { REORDER_GAP_MS, SETTLE_MS } from "../alerts/alert-order.js";
import { SteadyOrder } from "./steady-order.js";

function start() {
  const order = new SteadyOrder();
  const follow = (names: string, nowMs: number, restraint = {}) =>
    order
      .follow(
        [...names].map((name) => ({ name })),
        { held: false, paced: false, ...restraint },
        nowMs,
      )
      .map((item) => item?.name ?? "_")
      .join("");
  follow("abc", 0);
  return { order, follow };
}

test("under a pointer nothing changes its place, whatever comes or goes", () => {
  const { follow } = start();
  expect(follow("dcb", 10_000, { held: true })).toBe("_bcd");
  expect(follow("dcb", 10_100)).toBe("dcb");
});

test("a long list moves only now and then, and knows which places have just changed hands", () => {
  const { order, follow } = start();
  expect([REORDER_GAP_MS - 1, REORDER_GAP_MS].map((atMs) => follow("bacd", atMs, { paced: true }))).toEqual([
    "abcd",
    "bacd",
  ]);
  const moved = (afterMs) => [0, 1, 2, 3].filter((index) => order.hasJustMoved(index, REORDER_GAP_MS + afterMs));
  expect([moved(SETTLE_MS - 1), moved(SETTLE_MS)]).toEqual([[0, 1], []]);
});
