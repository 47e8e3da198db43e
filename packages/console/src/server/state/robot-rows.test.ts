import { expect, test, vi } from "vitest";
import { statusOf } from "../../testing/scripted-console.js";
import { SMALL_FLEET } from "../limits.js";
import { Revisions } from "./revisioned-map.js";
import { RobotRows } from "./robot-rows.js";

function start(count: number) {
  const [revisions, abilitiesOf] = [new Revisions(), vi.fn(() => ({ transfers: "none", drive: null }))];
  const rows = new RobotRows(revisions, abilitiesOf);
  let revision = 0;
  const report = (atMs, changes = {}) => {
    for (let n = 0; n < count; n++) rows.set(`${n}`, statusOf(`${n}`, atMs, changes));
  };
  const sent = (shown?) => {
    const changes = rows.since(revision, shown, () => true);
    revision = revisions.latest;
    return changes.rows.length;
  };
  report(0);
  return { report, sent, abilitiesOf };
}

test("no row is built while nobody asks, and a small fleet's are all exact", () => {
  const { report, sent, abilitiesOf } = start(SMALL_FLEET);
  report(250);
  expect(abilitiesOf).not.toHaveBeenCalled();
  expect(sent()).toBe(SMALL_FLEET);
  report(500);
  expect(sent()).toBe(SMALL_FLEET);
});

test("a large fleet's figures are renewed once a second, and its states and the shown robot at once", () => {
  const count = SMALL_FLEET + 1;
  const { report, sent } = start(count);
  sent();
  const counts = [250, 500, 750, 1000].map((atMs) => {
    report(atMs, { roundTripMs: atMs });
    return sent();
  });
  expect(counts).toEqual([0, 0, 0, count]);
  report(1250);
  expect([sent(), sent("3")]).toEqual([0, 1]);
  report(1300, { stop: { id: "a", confirmed: true } });
  expect(sent()).toBe(count);
});
