import { randomBytes } from "node:crypto";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { lossyLink } from "../../../cli/src/recv/testing/lossy-link.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { eventually, silentAddress, startOperator, startRobot } from "../testing/ends.js";

vi.mock("node:dns/promises");

// No query leaves the process.
vi.mocked(lookup).mockImplementation(async (host, options) => {
  await new Promise(host === "slow.test" ? () => {} : setImmediate);
  if (host === "typo.test") throw Object.assign(new Error("ENOTFOUND"), { code: "ENOTFOUND" });
  const found = { address: host, family: 4 };
  return options?.all ? [found] : found;
});

const onReceiver = (sender, { address }) =>
  eventually(() => expect(sender.status()).toMatchObject({ link: "up", receiver: address }));

/** A loaded machine may hold up the first receiver, so the second starts once the robot is connected. */
async function startOnFirst(options = {}) {
  const [first, spare] = [await startOperator(), await silentAddress()];
  const robot = await startRobot(`${first.receiver.address},${spare.address}`, options);
  await onReceiver(robot.sender, first.receiver);
  await spare.release();
  return { first, second: await startOperator(spare.address), ...robot };
}

test.each([
  ["has shut down", (receiver) => receiver.close()],
  ["has revoked this robot's key", (receiver) => receiver.setKey(null)],
])("a robot whose receiver %s moves with its stop and its new alerts, and says so", async (cause, act) => {
  const { first, second, sender, robotWarnings } = await startOnFirst();
  const { address } = first.receiver;
  const early = sender.alert("early");
  first.receiver.stop();
  await eventually(() => expect(sender.status()).toMatchObject({ pendingAlerts: 0, stop: expect.any(String) }));
  const { stop } = sender.status();
  await act(first.receiver);
  const late = sender.alert("late");
  await onReceiver(sender, second.receiver);
  await eventually(() => expect(second.receiver.status().stop).toMatchObject({ id: stop, confirmed: true }));
  await eventually(() => expect(sender.status().pendingAlerts).toBe(0));
  expect([first, second].map(({ alerts }) => alerts.map(({ id }) => id))).toEqual([[early], [late]]);
  const message = `moved to the receiver at ${second.receiver.address}, because ${address} ${cause}`;
  expect(robotWarnings).toContainEqual({ code: "moved", message });
});

test("a setting that was given while the robot was at another receiver is refused on its return", async () => {
  const [{ receiver }, spare] = [await startOperator(), await silentAddress()];
  const link = await lossyLink(receiver.address, { rate_kbps: 3000 });
  const { sender } = await startRobot([link.address, spare.address], { streams: { front: {} } });
  await onReceiver(sender, link);
  link.cut = true;
  await spare.release();
  const second = await startOperator(spare.address);
  await onReceiver(sender, second.receiver);
  const changes = () => [
    receiver.set("rover", "low_bandwidth.mode", "off"),
    receiver.setStream("rover", "front", { paused: true }),
  ];
  const early = Promise.allSettled(changes());
  // The robot cannot tell apart what was made within a few milliseconds of its move.
  const twoStatuses = () => once(sender, "status").then(() => once(sender, "status"));
  await twoStatuses();
  link.cut = false;
  await second.receiver.close();
  for (const { reason } of await early)
    expect(`${reason?.code}: ${reason?.message}`).toMatch(/^undelivered: .*before the robot moved/);
  await twoStatuses();
  await Promise.all(changes());
});

test("a put that a move interrupts resumes at the new receiver from what the robot has", async () => {
  const content = randomBytes(600_000);
  const [inbox, home] = [scratchFolder(), scratchFolder({ file: content })];
  const { first, second } = await startOnFirst({ inbox, rung: 900 });
  const put = ({ receiver }, onProgress) => receiver.putFile("rover", join(home, "file"), "copy", { onProgress });
  await expect(put(first, ({ offset }) => offset > 0 && first.receiver.close())).rejects.toMatchObject({
    code: "closed",
  });
  const offsets = [];
  await put(second, ({ offset }) => offsets.push(offset));
  expect([offsets[0] > 0, content.equals(readFileSync(join(inbox, "copy")))]).toEqual([true, true]);
});

test("entries that are silent, unknown, slow to resolve or have another key do not hold up the last", async () => {
  const [silent, stranger] = [await silentAddress(), await startOperator(undefined, new Uint8Array(32))];
  const { receiver } = await startOperator();
  const to = ["slow.test:9", "typo.test:9", silent.address, stranger.receiver.address, receiver.address];
  const { sender, robotWarnings } = await startRobot(to);
  expect(sender.status().receiver).toBeNull();
  await onReceiver(sender, receiver);
  expect(robotWarnings.filter(({ code }) => code === "lookup_failed")).toHaveLength(1);
});

test.each([
  [{ to: [] }, "to must be HOST:PORT"],
  [{ to: "127.0.0.1:9," }, "to must be HOST:PORT"],
  [{ to: ["127.0.0.1:9", "127.0.0.1:9"] }, "only once"],
  [{ to: Array.from({ length: 9 }, (_, index) => `127.0.0.1:${index + 1}`) }, "up to 8"],
  [{ relay: "127.0.0.1:8,127.0.0.1:9" }, "relay must be HOST:PORT"],
  [{ to: "127.0.0.1:8,127.0.0.1:9", relay: "127.0.0.1:7" }, "give one of the two"],
  [{ to: "127.0.0.1:8,127.0.0.1:9", interfaces: [{ name: "lo", to: "127.0.0.1:9" }] }, "which has 2"],
  [{ relay: "127.0.0.1:7", interfaces: [{ name: "lo", to: "127.0.0.1:8,127.0.0.1:9" }] }, "a relay leads to one"],
])("%j is refused", async (options, message) => {
  await expect(startRobot(undefined, options)).rejects.toThrow(message);
});
