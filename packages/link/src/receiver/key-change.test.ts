import { createReceiver, withOldKey } from "@emberlink/api";
import { expect, onTestFinished, test } from "vitest";
import { startRelay } from "../relay/testing/start-relay.js";
import { idOfKey } from "../state/location.js";
import { eventually, KEY, PATIENCE, silentAddress, startRobot } from "../testing/ends.js";
import { registryOf } from "./receiver.js";

const NEW = new Uint8Array(32).fill(9);
const BOTH = withOldKey(NEW, KEY);
const FINISHED = Object.assign(NEW.slice(), { formerIds: [idOfKey(KEY)] });

async function operatorWith(key, { fleet = false, ...way } = {}) {
  const keys = fleet ? { keys: { rover: key } } : { key };
  const receiver = await createReceiver({ ...(way.relay ? {} : { listen: "127.0.0.1:0" }), ...way, ...keys });
  onTestFinished(() => receiver.close());
  const [alerts, troubles] = [[], []];
  receiver.on("alert", ({ id }) => alerts.push(id));
  receiver.on("warning", ({ code }) => troubles.push(code));
  for (const type of ["clash", "revoked", "failsafe"]) receiver.on(type, () => troubles.push(type));
  const setKey = (next) => (fleet ? receiver.setKeys({ rover: next }) : receiver.setKey(next));
  const reaches = (status) => eventually(() => expect(receiver.status()).toMatchObject(status));
  return { receiver, alerts, troubles, setKey, reaches };
}

/** Leaves a stop at both ends, an open alert at the receiver and a pending one at the robot. */
async function leaveState(fleet) {
  const first = await operatorWith(KEY, { fleet });
  const { sender } = await startRobot(first.receiver.address);
  const [open, stop] = [sender.alert("fire"), first.receiver.stop()];
  await eventually(() => expect(sender.status()).toMatchObject({ pendingAlerts: 0, stop }));
  await first.receiver.close();
  const pending = sender.alert("gas");
  await sender.close();
  return { open, stop, pending };
}

test.each([
  { fleet: false, relayed: false, robotKey: BOTH },
  { fleet: true, relayed: false, robotKey: NEW },
  { fleet: false, relayed: true, robotKey: NEW },
  { fleet: true, relayed: true, robotKey: BOTH },
])("one session lasts through a change (fleet $fleet, relayed $relayed)", async ({ fleet, relayed, robotKey }) => {
  const relay = relayed ? (await startRelay({ old: KEY, new: NEW })).server.address : undefined;
  const { receiver, alerts, troubles, setKey, reaches } = await operatorWith(KEY, { fleet, relay });
  const { sender, robotWarnings } = await startRobot(relay ? undefined : receiver.address, { relay });
  const raised = [sender.alert("before")];
  await reaches({ link: "up" });
  const stop = { id: receiver.stop(), confirmed: true };
  await reaches({ stop });
  const [session] = registryOf(receiver).sessions;
  const values = receiver.subscribe("rover", "scan");
  const links = new Set();
  const watch = setInterval(() => links.add(receiver.status().link).add(sender.status().link), 1);
  onTestFinished(() => clearInterval(watch));
  troubles.length = 0;

  expect(setKey(BOTH)).toEqual(fleet ? { added: [], revoked: [] } : undefined);
  expect(receiver.status().robotKey).toBe("old");
  raised.push(sender.alert("between"));
  await sender.setKey(robotKey);
  raised.push(sender.alert("during"));
  await reaches({ robotKey: "new" });
  setKey(NEW);
  await sender.setKey(NEW);
  raised.push(sender.alert("after"));
  sender.publish("scan", Uint8Array.of(1), { encoding: "cdr" });
  expect([...(await values.next()).value.data]).toEqual([1]);
  expect(await sender.flush(PATIENCE)).toBe(true);

  expect(registryOf(receiver).sessions).toEqual([session]);
  expect([alerts.toSorted(), [...links], troubles, robotWarnings]).toEqual([raised, ["up"], [], []]);
  expect(receiver.status()).toMatchObject({ stop });
  expect(receiver.status()).not.toHaveProperty("robotKey");
  receiver.acknowledge("rover", raised[0]);
  await receiver.close();
  const next = (await operatorWith(NEW, { fleet })).receiver;
  expect(next.status().stop.id).toBe(stop.id);
  expect(next.openAlerts().map(({ id }) => id)).toEqual(alerts.filter((id) => id !== raised[0]));
});

test.each([false, true])("restarts in place of each SIGHUP lose nothing (fleet %s)", async (fleet) => {
  const { address: nowhere } = await silentAddress();
  const { open, stop, pending } = await leaveState(fleet);

  const alone = (await startRobot(nowhere, { key: BOTH })).sender;
  expect(alone.status()).toMatchObject({ pendingAlerts: 1, stop });
  await alone.close();
  const second = await operatorWith(BOTH, { fleet });
  expect(second.receiver.status()).toMatchObject({ robotKey: "old", stop: { id: stop } });
  const changed = (await startRobot(second.receiver.address, { key: BOTH })).sender;
  expect(await changed.flush(PATIENCE)).toBe(true);
  expect([second.alerts, second.troubles.filter((each) => each !== "failsafe")]).toEqual([[pending], []]);
  await Promise.all([changed.close(), second.receiver.close()]);

  for (const key of [BOTH, NEW]) {
    const [{ receiver }, robot] = [await operatorWith(key, { fleet }), await startRobot(nowhere, { key })];
    expect([receiver.status().robotKey, receiver.status().stop.id]).toEqual([key.old && "new", stop]);
    expect(receiver.openAlerts().map(({ id }) => id)).toEqual([open, pending]);
    expect(robot.sender.status()).toMatchObject({ pendingAlerts: 0, stop });
    await Promise.all([robot.sender.close(), receiver.close()]);
  }
});

test.each([false, true])("ends that start with a finished key lose nothing (fleet %s)", async (fleet) => {
  const { address: nowhere } = await silentAddress();
  const { open, stop, pending } = await leaveState(fleet);

  const { receiver, reaches } = await operatorWith(FINISHED, { fleet });
  expect(receiver.status().stop.id).toBe(stop);
  const changed = (await startRobot(receiver.address, { key: FINISHED })).sender;
  expect(changed.status().stop).toBe(stop);
  await eventually(() => expect(receiver.openAlerts().map(({ id }) => id)).toEqual([open, pending]));
  await reaches({ stop: { confirmed: true } });
  receiver.release("rover", stop, { budgetMs: PATIENCE.timeoutMs });
  await reaches({ stop: null });
  await Promise.all([changed.close(), receiver.close()]);
  const ends = [await operatorWith(FINISHED, { fleet }), await startRobot(nowhere, { key: FINISHED })];
  expect([ends[0].receiver.status().stop, ends[1].sender.status().stop]).toEqual([null, null]);
});

test("a robot that is given a key while it runs takes up the stop and the alerts that were left under it", async () => {
  const first = await operatorWith(NEW);
  const { sender } = await startRobot(first.receiver.address, { key: NEW });
  const stop = first.receiver.stop();
  await first.reaches({ stop: { confirmed: true } });
  await first.receiver.close();
  const pending = sender.alert("gas");
  await sender.close();

  const { receiver, alerts } = await operatorWith(NEW);
  const fallen = (await startRobot(receiver.address)).sender;
  const stops = [];
  fallen.on("stop", ({ id }) => stops.push(id));
  await fallen.setKey(BOTH);
  expect(fallen.status().stop).toBe(stop);
  await eventually(() => expect([alerts, stops]).toEqual([[pending], [stop]]));
});

test("a robot takes no state from a former key that another robot has", async () => {
  const { receiver } = await operatorWith(FINISHED, { fleet: true });
  receiver.setKeys({ rover: FINISHED, ant: KEY });
  const stop = receiver.stop("ant");
  receiver.stop("rover");
  await receiver.close();
  const next = (await operatorWith(KEY, { fleet: true })).receiver;
  expect(next.status().stop.id).toBe(stop);
});

test("a robot that falls back keeps its stop, and is refused until the receiver goes back too", async () => {
  const first = await operatorWith(BOTH);
  const { sender } = await startRobot(first.receiver.address, { key: BOTH });
  await first.reaches({ robotKey: "new" });
  const stop = first.receiver.stop();
  await first.reaches({ stop: { confirmed: true } });
  await Promise.all([sender.close(), first.receiver.close()]);

  const { receiver, troubles, setKey, reaches } = await operatorWith(BOTH);
  const fallen = (await startRobot(receiver.address)).sender;
  await reaches({ robotKey: "retired" });
  expect([fallen.status().link, fallen.status().stop, troubles]).toEqual(["waiting", stop, ["old_key"]]);
  setKey(KEY);
  await reaches({ link: "up", stop: { id: stop, confirmed: true } });
  setKey(BOTH);
  expect(receiver.status()).toMatchObject({ link: "up", robotKey: "old" });
});

test("a release during a change holds under both keys", async () => {
  const { receiver, reaches } = await operatorWith(BOTH);
  const { sender } = await startRobot(receiver.address, { key: BOTH });
  const stop = receiver.stop();
  await reaches({ stop: { confirmed: true } });
  receiver.release("rover", stop, { budgetMs: PATIENCE.timeoutMs });
  await reaches({ stop: null });
  await Promise.all([sender.close(), receiver.close()]);
  const { address } = await silentAddress();
  const ends = [(await operatorWith(BOTH)).receiver, (await startRobot(address, { key: BOTH })).sender];
  expect(ends.map((end) => end.status().stop)).toEqual([null, null]);
});

test("removing the old key before the robot has changed over revokes it at once, and keeps the session", async () => {
  const { receiver, troubles, setKey, reaches } = await operatorWith(BOTH, { fleet: true });
  const { sender } = await startRobot(receiver.address);
  await reaches({ link: "up", robotKey: "old" });
  setKey(NEW);
  expect(receiver.status()).toMatchObject({ link: "lost", closeReason: "key_revoked" });
  await sender.setKey(BOTH);
  await reaches({ link: "up" });
  expect(troubles).not.toContain("revoked");
});

test("an old key must be a key of its own", async () => {
  const { receiver } = await operatorWith(KEY, { fleet: true });
  expect(() => receiver.setKeys({ ant: BOTH, bee: KEY })).toThrow("ant and bee have the same key");
  expect(() => receiver.setKeys({ ant: withOldKey(KEY, KEY) })).toThrow("cannot tell the new key of ant");
  expect(() => receiver.setKeys({ ant: withOldKey(KEY, KEY.slice(1)) })).toThrow("32 bytes");
});
