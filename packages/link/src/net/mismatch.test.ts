import { createSocket } from "node:dgram";
import { once } from "node:events";
import { accept, initiate, keyHint, VERSION } from "@emberlink/protocol";
import { expect, onTestFinished, test } from "vitest";
import { nodeCrypto } from "../runtime/node-crypto.js";
import { eventually, KEY, startOperator, startRobot } from "../testing/ends.js";

const noiseFor = (header) => ({
  crypto: nodeCrypto,
  psk: KEY,
  prologue: Buffer.concat([Buffer.from("emberlink"), header]),
});

async function peer() {
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  onTestFinished(() => void socket.close());
  await once(socket, "listening");
  return socket;
}

/** Returns the address of a receiver that speaks version 1. */
async function startOldReceiver() {
  const socket = await peer();
  socket.on("message", (call, from) => {
    const reply = accept(noiseFor(call.subarray(0, 9)), call.subarray(9)).reply(Uint8Array.of(1, ...Array(13).fill(0)));
    socket.send([Uint8Array.of(2), call.subarray(5, 9), reply.message], from.port, from.address);
  });
  return `127.0.0.1:${socket.address().port}`;
}

test("a receiver of another version is named, and the robot goes on to the next", async () => {
  const [old, { receiver }] = [await startOldReceiver(), await startOperator()];
  const { sender, robotWarnings } = await startRobot([old, receiver.address]);
  await eventually(() => expect(sender.status()).toMatchObject({ link: "up", receiver: receiver.address }));
  const message = expect.stringContaining(`the receiver at ${old} speaks version 1`);
  await eventually(() => expect(robotWarnings).toContainEqual({ code: "other_version", message }));
});

test("a robot names both versions when the receiver answers in another", async () => {
  const { sender, robotWarnings } = await startRobot(await startOldReceiver());
  const message = expect.stringMatching(
    `receiver speaks version 1 .* version ${VERSION}.* upgrade Emberlink at the receiver`,
  );
  await eventually(() => expect(robotWarnings).toEqual([{ code: "other_version", message }]));
  expect(sender.status().link).toBe("waiting");
});

test.each([1, VERSION - 1, VERSION + 1])(
  "a receiver names both versions to its user, and its own to a robot of version %i",
  async (version) => {
    const [socket, { receiver, operatorWarnings }] = [await peer(), await startOperator()];
    const header = Buffer.alloc(9, 1);
    header.writeUInt32BE(keyHint(nodeCrypto, KEY), 1);
    const call = initiate(noiseFor(header), Uint8Array.of(version, ...Array(9).fill(0)));
    socket.send([header, call.message], Number(receiver.address.split(":")[1]), "127.0.0.1");
    const [answer] = await once(socket, "message");
    expect(call.finish(answer.subarray(5)).payload[0]).toBe(VERSION);
    expect(receiver.status().otherVersion).toBe(version);
    expect(operatorWarnings).toMatchObject([
      { code: "other_version", message: expect.stringContaining(`version ${version} of`) },
    ]);
  },
);

test("a robot with the wrong key shows in the status, until the right one connects", async () => {
  const { receiver } = await startOperator();
  expect(receiver.status().stranger).toBeNull();
  await startRobot(receiver.address, { key: new Uint8Array(32) });
  await eventually(() =>
    expect(receiver.status()).toMatchObject({ link: "waiting", stranger: expect.stringMatching(/^127.0.0.1:\d+$/) }),
  );
  await startRobot(receiver.address);
  await eventually(() => expect(receiver.status()).toMatchObject({ link: "up", stranger: null }));
});
