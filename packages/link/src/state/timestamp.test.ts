import { expect, test } from "vitest";
import { timeSince } from "./timestamp.js";

const HOUR = 3_600_000;
const then = { boot: "a", uptimeMs: 5000, wallMs: 100 * HOUR, agoMs: 700 };

test.each([
  ["one boot goes by uptime, wherever the wall clock is set", { boot: "a", uptimeMs: 8000, wallMs: 0 }, 3000, false],
  ["a reboot goes by the wall clock", { boot: "b", uptimeMs: 8000, wallMs: 102 * HOUR }, 2 * HOUR, true],
  [
    "a wall clock that was set back leaves the known age and the new boot",
    { boot: "b", uptimeMs: 8000, wallMs: 0 },
    8700,
    true,
  ],
  ["uptime that has run backwards is a reboot", { boot: "a", uptimeMs: 1000, wallMs: 101 * HOUR }, HOUR, true],
])("%s", (_, now, elapsedMs, rebooted) => {
  expect(timeSince(then, now)).toEqual({ elapsedMs: elapsedMs + 20, rebooted });
});
