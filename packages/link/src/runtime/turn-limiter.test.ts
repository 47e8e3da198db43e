import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { TurnLimiter } from "./turn-limiter.js";

test("tasks run in order, eight to a turn, and one that waits is not added twice", async () => {
  const [limiter, ran] = [new TurnLimiter(), [] as number[]];
  const tasks = Array.from({ length: 20 }, (_, i) => () => void ran.push(i));
  for (const task of [...tasks, tasks[19]!]) limiter.run(task);
  const counts = [ran.length];
  for (let turn = 0; turn < 3; turn++) counts.push(await nextTurn().then(() => ran.length));
  expect([counts, ran]).toEqual([[8, 16, 20, 20], [...tasks.keys()]]);
});
