import { jetstreamManager } from "@nats-io/jetstream";
import { expect, test } from "vitest";
import { eventually, PATIENCE, startOperator, startPair } from "../../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../../sources/src/testing/files.js";
import { natsClient, requireNatsServer, startNatsCluster, urlsOf } from "../testing/nats-server.js";
import { readStream, share } from "./testing/sharing.js";

const ALERTS = "EMBERLINK_ALERTS";

test("no alert is lost or doubled while the stream's leader is killed or frozen, again and again", {
  timeout: 300_000,
}, async (context) => {
  requireNatsServer(context);
  const servers = await startNatsCluster();
  const [client, { sender, receiver }] = [await natsClient(servers), await startPair()];
  const { streams } = await jetstreamManager(client, { timeout: 1000 });
  // Both publish every alert, as two receivers do after a failover.
  const twins = ["north", "south"].map((name) => share(receiver, urlsOf(servers), name, { folder: scratchFolder() }));
  const watcher = share(
    (await startOperator("127.0.0.1:0", new Uint8Array(32).fill(9))).receiver,
    urlsOf(servers),
    "west",
  );
  // With a subscriber, a publish to a stream without a leader times out, instead of failing at once.
  client.subscribe("emberlink.>", { callback() {} });
  const raised = [];
  const raising = setInterval(() => raised.push(sender.alert(`n${raised.length % 8}`)), 50);
  const untilShown = (count) => eventually(() => expect(watcher.emitted.length).toBeGreaterThanOrEqual(count));
  const leaderOfHealthyStream = () =>
    eventually(async () => {
      const { leader, replicas } = (await streams.info(ALERTS)).cluster;
      expect([leader, ...replicas.map(({ current }) => current)]).toEqual([expect.any(String), true, true]);
      return servers.find(({ port }) => leader === `n${port}`);
    });
  try {
    for (const fault of ["kill", "kill", "freeze", "kill", "kill all", "kill"]) {
      const leader = await leaderOfHealthyStream();
      await untilShown(raised.length + 20);
      if (fault === "freeze") leader.signal("SIGSTOP");
      else await Promise.all((fault === "kill" ? [leader] : servers).map((server) => server.kill()));
      if (fault === "kill all") await Promise.all(servers.map((server) => server.restart()));
      await untilShown(raised.length + 5);
      if (fault === "freeze") leader.signal("SIGCONT");
      if (fault === "kill") await leader.restart();
    }
  } finally {
    clearInterval(raising);
  }
  await sender.flush(PATIENCE);
  await eventually(() => expect(twins.map(({ shared }) => shared.waiting)).toEqual([0, 0]));
  await untilShown(raised.length);
  expect(watcher.emitted.toSorted()).toEqual(raised.map((id) => `alert ${id}`).sort());
  // Only the leader answers, so each server must have its turn.
  const unread = new Set(servers);
  while (unread.size > 0) {
    const leader = await leaderOfHealthyStream();
    unread.delete(leader);
    const ids = (await eventually(() => readStream(client, ALERTS))).map(({ id }) => id);
    expect(ids.toSorted()).toEqual(raised.toSorted());
    await client.request(`$JS.API.STREAM.LEADER.STEPDOWN.${ALERTS}`, "", { timeout: 5000 });
    await eventually(async () => expect(await leaderOfHealthyStream()).not.toBe(leader));
  }
});
