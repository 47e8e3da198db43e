import { lookup } from "node:dns/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually, startOperator, startRobot } from "../testing/ends.js";
import { UdpSocket } from "./udp-socket.js";
import { openDirectUplink } from "./uplink.js";

vi.mock("node:dns/promises");

const systemError = (code) => Object.assign(new Error(code), { code });

/** No query leaves the process. Returns the addresses of `base.test`, to be changed at will. */
function resolver(...addresses) {
  vi.mocked(lookup).mockImplementation(async (host, options) => {
    const found = (host === "base.test" ? addresses : [host]).map((address) => ({
      address,
      family: address.includes(":") ? 6 : 4,
    }));
    await new Promise(setImmediate);
    if (found.length === 0) throw systemError("ENOTFOUND");
    return options?.all ? found : found[0];
  });
  return addresses;
}

function mockSend(implementation) {
  const send = vi.spyOn(UdpSocket.prototype, "send").mockImplementation(implementation);
  onTestFinished(() => send.mockRestore());
  return send;
}

/** An uplink that is polled and sent through four times a second, in time that the test owns. */
async function polled(...hosts) {
  resolver(...hosts);
  const warned = [];
  const hooks = { onDatagram() {}, onAddresses() {}, warn: ({ code }) => warned.push(code) };
  const uplink = await openDirectUplink([{ host: "base.test", port: 9 }], hooks);
  onTestFinished(() => uplink.close());
  let nowMs = 0;
  const run = async (link, seconds) => {
    for (const endMs = nowMs + 1000 * seconds; nowMs < endMs; nowMs += 250) {
      uplink.poll(link, nowMs);
      for (const host of hosts) uplink.send({ to: { host, port: 9 }, datagram: new Uint8Array(1) });
      await new Promise(setImmediate);
    }
  };
  return { warned, run };
}

test("a minute of ENETUNREACH is reported once, and so is the next outage", async () => {
  const send = mockSend(() => Promise.reject(systemError("ENETUNREACH")));
  const { warned, run } = await polled("127.0.0.1");
  await run("lost", 60);
  expect([warned, send.mock.calls.length]).toEqual([["send_failed"], 240]);
  send.mockResolvedValue();
  await run("up", 1);
  send.mockRejectedValue(systemError("ENETUNREACH"));
  await run("up", 0.5);
  await run("lost", 60);
  expect(warned).toEqual(["send_failed", "send_failed"]);
});

test("a minute without a name is reported once", async () => {
  const { warned, run } = await polled();
  await run("waiting", 60);
  expect(warned).toEqual(["lookup_failed"]);
});

test("one unreachable address does not hide that nobody answers at the other", async () => {
  mockSend(async (_, { host }) => {
    if (host === "::1") throw systemError("ENETUNREACH");
  });
  const { warned, run } = await polled("::1", "127.0.0.1");
  await run("waiting", 60);
  expect(warned).toEqual(["send_failed", "no_answer"]);
});

test("an alert raised while every send fails arrives once they work", async () => {
  resolver();
  const send = mockSend(() => Promise.reject(systemError("ENETUNREACH")));
  const { receiver, alerts } = await startOperator();
  const { sender, robotWarnings } = await startRobot(receiver.address);
  const id = sender.alert("gas");
  await eventually(() => expect(send.mock.calls.length).toBeGreaterThan(2));
  send.mockRestore();
  await eventually(() => expect(alerts).toMatchObject([{ id }]));
  expect(robotWarnings[0].message).toBe(`cannot send to ${receiver.address}: ENETUNREACH; still trying`);
});

test("a name that does not resolve at boot, and later points elsewhere, is followed", async (context) => {
  const addresses = resolver();
  const first = await startOperator();
  const port = first.receiver.address.split(":")[1];
  const second = await startOperator(`127.0.0.2:${port}`).catch(() =>
    context.skip("127.0.0.2 is not on loopback here"),
  );
  const { sender, robotWarnings } = await startRobot(`base.test:${port}`);
  sender.alert("early");
  await eventually(() => expect(robotWarnings).toMatchObject([{ code: "lookup_failed" }]));

  addresses[0] = "127.0.0.1";
  await eventually(() => expect(sender.status().pendingAlerts).toBe(0));
  await first.receiver.close();
  addresses[0] = "127.0.0.2";
  sender.alert("late");
  await eventually(() => expect(second.alerts).toMatchObject([{ name: "late" }]));
  expect(first.alerts).toMatchObject([{ name: "early" }]);
});
