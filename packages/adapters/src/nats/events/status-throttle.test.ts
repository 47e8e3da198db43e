import { expect, test } from "vitest";
import { StatusThrottle } from "./status-throttle.js";

test("a status passes once a second, and at once if more than a measurement has changed", () => {
  const throttle = new StatusThrottle();
  const passed = Array.from({ length: 12 }, (_, tick) => tick).filter((tick) => {
    const streams = [{ name: "main", camera: tick < 6 ? "live" : "stalled", pictureAgeMs: tick }];
    const status = { link: "up", roundTripMs: tick, paths: [], streams, monotonicMs: 250 * tick };
    throttle.passes({ ...status, robot: "other" });
    return throttle.passes({ ...status, robot: "rover" });
  });
  expect(passed).toEqual([0, 4, 6, 10]);
});
