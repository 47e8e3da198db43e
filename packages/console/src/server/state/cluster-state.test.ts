import { expect, test } from "vitest";
import { ScriptedCluster } from "../../testing/scripted-cluster.js";
import { MAX_CLUSTER_ROBOTS } from "../limits.js";
import { ClusterState } from "./cluster-state.js";
import { Revisions } from "./revisioned-map.js";

function start() {
  const [cluster, revisions, time] = [new ScriptedCluster(), new Revisions(), { nowMs: 0 }];
  const state = new ClusterState(cluster, revisions, () => time.nowMs);
  let revision = 0;
  const next = (afterMs = 1000) => {
    time.nowMs += afterMs;
    const update = state.since(revision, { robots: null }, () => true);
    revision = revisions.latest;
    return update;
  };
  return { cluster, next };
}

test.for([
  [{ roundTripMs: 55, loss: 0.01, pictureAgeMaxMs: 1900 }, 0],
  [{ roundTripMs: 70 }, 1],
  [{ roundTripMs: null }, 1],
  [{ loss: 0.05 }, 1],
  [{ pictureAgeMaxMs: 2100 }, 1],
  [{ link: "lost" }, 1],
  [{ camera: "stalled" }, 1],
  [{ stop: { id: "a", confirmed: false } }, 1],
  [{ clash: true }, 1],
  [{ lowBandwidth: true }, 1],
  [{ stateFault: true }, 1],
  [null, 1],
])("a change of %j sends %i rows", ([changes, count]) => {
  const { cluster, next } = start();
  cluster.setRobot("ant");
  next();
  cluster.setRobot("ant", changes);
  expect(next().robots.rows).toHaveLength(count);
});

test("a receiver's time is that of the reading that its rows are from", () => {
  const { cluster, next } = start();
  cluster.setReceiver("south", { ageMaxMs: 300 });
  cluster.setReceiver("west", { ageMaxMs: null });
  const times = (afterMs) => next(afterMs).receivers.map(({ asOfMs }) => asOfMs);
  expect([times(1000), times(50), times(950)]).toEqual([
    [700, null],
    [700, null],
    [1700, null],
  ]);
});

test.for([
  ["https://ana:secret@ops.example.org/south/?a=1#token=b", "https://ops.example.org/south/"],
  ["http://[::1]:8080/", "http://[::1]:8080/"],
  ["javascript:alert(1)", null],
  ["//ops.example.org/", null],
])("the console at %s is linked as %s", ([consoleUrl, linked]) => {
  const { cluster, next } = start();
  cluster.setReceiver("south", { consoleUrl });
  expect(next().receivers[0].consoleUrl).toBe(linked);
});

test("robots past the limit are counted, and take the place of those that go", () => {
  const { cluster, next } = start();
  for (let n = 0; n <= MAX_CLUSTER_ROBOTS; n++) cluster.setRobot(`${n}`);
  expect([next().robots.rows.length, next().unlisted, next().robots]).toEqual([MAX_CLUSTER_ROBOTS, 1, { rows: [] }]);
  cluster.robots.delete("0");
  const { robots, unlisted } = next();
  expect([robots.rows.map(([name]) => name), robots.keys.includes("0"), unlisted]).toEqual([
    [`${MAX_CLUSTER_ROBOTS}`],
    false,
    0,
  ]);
});
