import { beforeAll, expect, onTestFinished, test } from "vitest";
import { eventually, startPair } from "../../../link/src/testing/ends.js";
import { BareViewer } from "../testing/bare-viewer.js";
import { buildPage } from "../testing/build-page.js";
import { ScriptedCluster } from "../testing/scripted-cluster.js";
import { Team } from "../testing/team.js";
import { StateReplica } from "../web/state-replica.js";
import { receiverBackend } from "./receiver-backend.js";
import { serveConsole } from "./server.js";

beforeAll(buildPage, 60_000);

/** "rover" is here with a single key, "ant" is at south and "secret" at west. */
async function start() {
  const pair = await startPair({ commands: { drive: { budgetMs: 5000 } } });
  await eventually(() => expect(pair.receiver.commands()).toHaveLength(1));
  const [cluster, team, audited] = [new ScriptedCluster(), new Team(), []];
  cluster.setRobot("ant");
  cluster.setRobot("secret", {}, "west");
  cluster.alerts.raise({ robot: "secret", id: "1", name: "gas" });
  pair.receiver.on("audit", (event) => audited.push(event));
  const backend = receiverBackend(pair.receiver, cluster);
  const server = await serveConsole({ backend, listen: { host: "127.0.0.1", port: 0 }, usersFile: team.usersFile });
  onTestFinished(() => server.close());
  const join = async (limits = {}) => {
    const [viewer, replica] = [
      await BareViewer.watching(await team.add(server.url, "ana", "driver", limits)),
      new StateReplica(),
    ];
    const follow = () => {
      for (const update of viewer.messages.splice(0).filter(({ type }) => type === "update")) {
        replica.apply(update, 0);
        viewer.send({ type: "got_update", heldMs: 0 });
      }
    };
    viewer.socket.on("message", follow);
    follow();
    const alerts = () => [...replica.alerts.values()].map(({ robot, name, count }) => `${robot} ${name} ${count}`);
    const acknowledge = (robot) => {
      const [key, { entries }] = [...replica.alerts].find(([, row]) => row.robot === robot);
      viewer.send({ type: "acknowledge", key, entries: entries.map(({ last }) => last) });
    };
    return { viewer, replica, alerts, acknowledge };
  };
  const auditOf = (action) => audited.filter((event) => event.action === action);
  return { ...pair, cluster, join, auditOf };
}

test("an alert that comes both ways is shown once, and is acknowledged wherever it is open", async () => {
  const { sender, receiver, cluster, join, auditOf } = await start();
  const { alerts, acknowledge } = await join();
  const id = sender.alert("fire");
  await eventually(() => expect(alerts()).toEqual(["secret gas 1", "rover fire 1"]));
  cluster.alerts.raise({ robot: "rover", id, name: "fire", receiver: "north" });
  // Another robot may use the same id.
  cluster.alerts.raise({ robot: "ant", id, name: "smoke" });
  await eventually(() => expect(alerts()).toEqual(["secret gas 1", "rover fire 1", "ant smoke 1"]));

  acknowledge("ant");
  await eventually(() => expect(auditOf("acknowledge")).toMatchObject([{ user: "ana", robot: "ant", id }]));
  expect(receiver.openAlerts()).toHaveLength(1);
  acknowledge("rover");
  await eventually(() => expect(receiver.openAlerts()).toEqual([]));
  expect(cluster.alerts.open()).toMatchObject([{ robot: "secret" }]);

  cluster.alerts.raise({ robot: "rover", id, name: "fire", receiver: "north" });
  cluster.alerts.acknowledge("secret", "1");
  await eventually(() => expect(alerts()).toEqual([]));
});

test("a user with some robots learns nothing of the others, and stops only their own, at any receiver", async () => {
  const { receiver, cluster, join, auditOf } = await start();
  const { viewer, replica, alerts } = await join({ robots: ["ant", "unheard"] });
  await eventually(() => expect(replica.names).toEqual(["ant"]));
  expect([replica.cluster.receivers.map(({ name }) => name), alerts()]).toEqual([["south"], []]);

  viewer.send({ type: "acknowledge", key: "1", entries: [1] });
  for (const robot of ["secret", "rover", null]) viewer.send({ type: "stop", robot });
  await eventually(() => expect(replica.remoteRobots.get("ant").stopGiven).toBe(true));
  // After a restart without the broker, no robot of another receiver has been heard of.
  expect(cluster.stops).toEqual(["ant", "unheard"]);
  expect([cluster.alerts.open().length, receiver.status().stop]).toEqual([1, null]);
  expect(auditOf("stop")).toMatchObject([
    { user: "ana", robot: "ant", id: "stop-1" },
    { user: "ana", robot: "unheard", id: "stop-2" },
  ]);
});

test("control ends when its robot moves to another receiver", async () => {
  const { cluster, join, auditOf } = await start();
  const { viewer, replica } = await join();
  viewer.send({ type: "take", robot: "rover" });
  await eventually(() => expect(replica.leases).toHaveLength(1));
  cluster.setRobot("rover");
  await eventually(() => expect(replica.leases).toEqual([]));
  expect(auditOf("control_ended")).toMatchObject([{ user: "ana", robot: "rover", reason: "moved" }]);
});
