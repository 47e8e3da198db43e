import { expect, test } from "vitest";
import { OpenAlerts } from "./open-alerts.js";
import { RecentKeys } from "./recent-keys.js";

function fill(limits, alerts) {
  const evicted = [];
  const open = new OpenAlerts(({ id }) => evicted.push(id), {
    ofName: 99,
    ofRobot: 99,
    total: 99,
    robots: 99,
    ...limits,
  });
  for (const [id, [robot, name]] of alerts.split(" ").entries()) open.add({ robot, name, id });
  return {
    evicted,
    kept: open
      .all()
      .map(({ id }) => id)
      .sort((a, b) => a - b),
  };
}

// Each alert is a robot and a name, and its id is its place.
test.each([
  ["a name gives way to itself", { ofName: 2 }, "Af Ab Ab Bb Ab", [1]],
  ["a robot's commonest name gives way", { ofRobot: 3 }, "Af Ab Ab Bb Ag Ah", [1, 0]],
  ["the robot with the most gives way", { total: 5 }, "Bf Ab Ab Ab Ab Ab", [1, 2, 3]],
  ["the robot that has been quiet longest gives way", { robots: 2 }, "Af Bf Af Cf", [1]],
])("%s", (_, limits, alerts, evicted) => {
  const kept = [...alerts.split(" ").keys()].filter((id) => !evicted.includes(id));
  expect(fill(limits, alerts)).toEqual({ evicted, kept });
});

test("recent keys are remembered, and old ones forgotten", () => {
  const keys = new RecentKeys(3);
  expect([..."abacdefgh"].map((key) => keys.add(key))).toEqual([true, true, false, ...Array(6).fill(true)]);
  expect([..."abcdefgh"].filter((key) => keys.has(key))).toEqual([..."defgh"]);
});
