import { lookup } from "node:dns/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { loadDeviceBinding } from "../net/device-binding.js";
import { UdpSocket } from "../net/udp-socket.js";
import { PathUplink } from "./path-uplink.js";

vi.mock("node:dns/promises");
vi.mock("../net/device-binding.js");

/** A path on a made-up interface, polled and sent through four times a second, in time that the test owns. */
async function polled(index) {
  const host = { index, error: undefined, sockets: [], addresses: [], warnings: [] };
  vi.mocked(lookup)
    .mockReset()
    .mockResolvedValue([{ address: "127.0.0.1", family: 4 }]);
  vi.mocked(loadDeviceBinding).mockResolvedValue({ indexOf: () => host.index, openSocket() {}, forbidReuse() {} });
  const adopt = vi.spyOn(UdpSocket, "adopt").mockImplementation(async (_, family) => {
    const socket = {
      backedUp: false,
      close: vi.fn(),
      send: vi.fn(async () => host.error && Promise.reject(host.error)),
    };
    if (family === 4) host.sockets.push(socket);
    return socket;
  });
  onTestFinished(() => adopt.mockRestore());
  let nowMs = 0;
  const uplink = await PathUplink.open(
    { name: "radio9", bound: true },
    {
      to: [{ host: "base.test", port: 9 }],
      clock: { now: () => nowMs },
      bonded: true,
      onAddresses: (addresses) => Object.assign(host, { addresses }),
      warn: ({ message }) => host.warnings.push(message),
    },
  );
  const run = async (pathUp, seconds) => {
    for (const endMs = nowMs + 1000 * seconds; nowMs < endMs; nowMs += 250) {
      uplink.poll(pathUp, 0, nowMs);
      uplink.send({ to: { host: "127.0.0.1", port: 9 }, datagram: new Uint8Array(1) });
      await new Promise(setImmediate);
    }
  };
  return { host, run };
}

test("an unknown name is one warning, and the path has addresses and a socket only for the interface of the moment", async () => {
  const { host, run } = await polled(0);
  await run(false, 60);
  expect(host).toMatchObject({ addresses: [], sockets: [], warnings: [expect.stringMatching(/no interface radio9/)] });
  host.index = 4;
  await run(false, 2);
  await run(true, 1);
  host.index = 5;
  await run(true, 1);
  expect(host.sockets.map(({ close }) => close.mock.calls.length)).toEqual([1, 0]);
  expect([host.addresses.length, host.warnings.length]).toEqual([1, 1]);
  host.index = 0;
  await run(false, 1);
  expect(host.addresses).toEqual([]);
});

test("a radio that drops out often is quiet, and one that stays down warns once and is still looked up", async () => {
  const { host, run } = await polled(4);
  for (let outage = 0; outage < 5; outage++) {
    host.error = undefined;
    await run(true, 1);
    host.error = Object.assign(new Error("ENETUNREACH"), { code: "ENETUNREACH" });
    await run(false, 8);
  }
  expect(host.warnings).toEqual([]);
  await run(false, 10);
  vi.mocked(lookup).mockClear();
  await run(false, 60);
  expect(host.warnings).toEqual([expect.stringMatching(/^path radio9: cannot send to 127.0.0.1:9: ENETUNREACH/)]);
  expect(lookup).toHaveBeenCalledTimes(12);
});

test("nothing is queued behind a full buffer", async () => {
  const { host, run } = await polled(4);
  await run(true, 1);
  const [socket] = host.sockets;
  socket.backedUp = true;
  await run(true, 5);
  socket.backedUp = false;
  await run(true, 1);
  expect(socket.send).toHaveBeenCalledTimes(8);
});
