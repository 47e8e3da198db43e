import { EventEmitter } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { ConfirmedSocket, SILENCE_MS } from "./confirmed-socket.js";

/** Sends 1 MB to a client that reads when the test says so. */
function sendLargeMessage() {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const [pings, fragments] = [[], []];
  const socket = Object.assign(new EventEmitter(), {
    CLOSED: 3,
    send: (bytes, { fin }) => fragments.push({ bytes, fin }),
    ping: (payload) => pings.push(payload),
    terminate: vi.fn(() => socket.emit("close")),
  });
  const confirmed = new ConfirmedSocket(socket);
  const onRead = vi.fn();
  confirmed.sendBinary(Buffer.alloc(13), Buffer.alloc(1_000_000));
  void confirmed.allRead().then(onRead);
  return { socket, pings, fragments, onRead };
}

test("a client that reads slowly is kept, and has read a message only with its last ping", async () => {
  const { socket, pings, fragments, onRead } = sendLargeMessage();
  expect(Buffer.concat(fragments.map(({ bytes }) => bytes))).toHaveLength(1_000_013);
  expect(fragments.findIndex(({ fin }) => fin)).toBe(fragments.length - 1);
  for (const ping of pings) {
    await vi.advanceTimersByTimeAsync(SILENCE_MS - 1);
    expect(onRead).not.toHaveBeenCalled();
    socket.emit("pong", ping);
  }
  await vi.advanceTimersByTimeAsync(2 * SILENCE_MS);
  expect(onRead).toHaveBeenCalled();
  expect(socket.terminate).not.toHaveBeenCalled();
});

test("a client that stops reading is dropped, whatever pongs it repeats or makes up", async () => {
  const { socket, pings } = sendLargeMessage();
  socket.emit("pong", pings[0]);
  await vi.advanceTimersByTimeAsync(SILENCE_MS - 1);
  socket.emit("pong", pings[0]);
  socket.emit("pong", Buffer.alloc(8));
  await vi.advanceTimersByTimeAsync(1);
  expect(socket.terminate).toHaveBeenCalled();
});
