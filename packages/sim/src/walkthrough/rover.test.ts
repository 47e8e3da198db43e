import { expect, test } from "vitest";
import { seededRandom } from "../random.js";
import { WALLS } from "./building.js";
import { robotPose } from "./route.js";
import { Rover } from "./rover.js";

test("it tours until it is driven, stands when halted, and can go back to the tour", () => {
  const rover = new Rover();
  rover.drive({ forward: 0, turn: 0 });
  rover.advance(2);
  const left = rover.pose;
  expect(left).toEqual(robotPose(2, 1));

  rover.drive({ forward: 0, turn: 1 });
  rover.advance(0.5);
  rover.halt();
  rover.advance(5);
  expect(rover.pose).toEqual({ ...left, heading: expect.closeTo(left.heading + 0.5) });

  rover.resumeTour();
  rover.advance(1);
  expect(rover.pose).toEqual(robotPose(3, 1));
});

test("however it is driven it crosses no wall, and it can reach every room", () => {
  const random = seededRandom(1);
  const rover = new Rover();
  const side = (a, b, c) => Math.sign((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x));
  const solid = WALLS.filter(({ kind }) => kind !== "doorway");
  const [rooms, crossed] = [new Set(), []];
  for (let step = 0; step < 20_000; step++) {
    if (step % 20 === 0) rover.drive({ forward: random() < 0.85 ? 1 : -1, turn: (2 * random() - 1) ** 3 });
    const before = rover.pose;
    rover.advance(0.1);
    const after = rover.pose;
    const crosses = ({ from, to }) =>
      side(from, to, before) !== side(from, to, after) && side(before, after, from) !== side(before, after, to);
    crossed.push(...solid.filter(crosses));
    rooms.add(`${after.x > 7} ${after.y > 5}`);
  }
  expect([crossed, rooms.size]).toEqual([[], 4]);
});
