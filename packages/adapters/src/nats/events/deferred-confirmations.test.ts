import { expect, onTestFinished, test, vi } from "vitest";
import { eventually, PATIENCE, startPair } from "../../../../link/src/testing/ends.js";
import { DeferredConfirmations } from "./deferred-confirmations.js";

async function start() {
  const pair = await startPair();
  const confirmations = new DeferredConfirmations(pair.receiver, 3_600_000);
  onTestFinished(() => confirmations.confirmAll());
  return { ...pair, confirmations };
}

test("the robot keeps an alert until the stream has it, even an acknowledged one, and readers get it at once", async () => {
  const { sender, receiver, alerts, confirmations } = await start();
  receiver.on("alert", (alert) => alert.name === "deferred" && confirmations.defer(alert));
  const delivered = [];
  sender.on("delivered", ({ id }) => delivered.push(id));
  const id = sender.alert("deferred");
  await eventually(() => expect(alerts).toHaveLength(1));
  receiver.acknowledge("rover", id);
  // The disk takes them in order, so this one's confirmation shows that the first is stored.
  const later = sender.alert("later");
  await eventually(() => expect(delivered).toEqual([later]));
  confirmations.noteStored({ robot: "rover", id });
  await eventually(() => expect(delivered).toEqual([later, id]));
});

test("after a wait has run out nothing waits, until the stream stores an alert in time", async () => {
  const { sender, receiver, alerts, confirmations } = await start();
  receiver.once("alert", (alert) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    confirmations.defer(alert);
    vi.runAllTimers().useRealTimers();
    receiver.on("alert", (each) => each.name !== "later" && confirmations.defer(each));
  });
  const deliver = async (name) => {
    const id = sender.alert(name);
    expect(await sender.flush(PATIENCE)).toBe(true);
    return { robot: "rover", id };
  };
  confirmations.noteStored(await deliver("too slow"));
  confirmations.noteStored(await deliver("in time"));
  sender.alert("deferred");
  await eventually(() => expect(alerts).toHaveLength(3));
  const delivered = new Promise((resolve) => sender.once("delivered", resolve));
  const id = sender.alert("later");
  expect(await delivered).toMatchObject({ id });
  await eventually(() => expect(sender.status().pendingAlerts).toBe(1));
});
