// A robot, a receiver and its console, with a radio and a network between them that a test can break.

import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Receiver, Sender, SenderOptions } from "@emberlink/api";
import { formatAddress, parseAddress } from "@emberlink/config";
import { UdpSocket } from "@emberlink/link";
import type { Address } from "@emberlink/protocol";
import { onTestFinished } from "vitest";
import { startOperator, startRobot } from "../../../link/src/testing/ends.js";
import { roomWith } from "../../../link/src/testing/frames.js";
import { receiverBackend } from "../server/receiver-backend.js";
import { type ConsoleOptions, serveConsole } from "../server/server.js";

interface Switch {
  on: boolean;
}

interface Radio extends Switch {
  readonly address: string;
  readonly toRobot: Switch;
  readonly fromRobot: Switch;
}

export interface LiveConsole {
  readonly url: string;
  readonly receiver: Receiver;
  readonly sender: Sender;
  readonly radio: Radio;
  readonly camera: Switch;
}

/** Gives the robot ten different frames a second while it is on. */
export function startCamera(sender: Sender, stream = "camera"): Switch {
  const camera = { on: true };
  let count = 0;
  const timer = setInterval(() => camera.on && sender.offerFrame(roomWith(100 + (count++ % 50)), { stream }), 100);
  onTestFinished(() => clearInterval(timer));
  return camera;
}

async function startRadio(to: Address, delayMs: number): Promise<Radio> {
  let robot: Address | undefined;
  const socket = await UdpSocket.open({ host: to.host, port: 0 }, (datagram, from) => {
    if (from.port !== to.port) robot = from;
    const [peer, direction] = from.port === to.port ? [robot!, radio.toRobot] : [to, radio.fromRobot];
    if (radio.on && direction.on) setTimeout(() => socket.send(datagram, peer).catch(() => {}), delayMs);
  });
  onTestFinished(() => socket.close());
  const radio = { on: true, address: formatAddress(socket.address), toRobot: { on: true }, fromRobot: { on: true } };
  return radio;
}

export async function startLiveConsole(
  options: Partial<SenderOptions> = {},
  delayMs = 0,
  served: Partial<ConsoleOptions> = {},
): Promise<LiveConsole> {
  const { receiver } = await startOperator();
  const server = await serveConsole({
    backend: receiverBackend(receiver),
    listen: { host: "127.0.0.1", port: 0 },
    ...served,
  });
  onTestFinished(() => server.close());
  const radio = await startRadio(parseAddress(receiver.address)!, delayMs);
  const { sender } = await startRobot(radio.address, { thermalUnits: "centikelvin", ...options });
  return { url: server.url, receiver, sender, radio, camera: startCamera(sender) };
}

export interface Network {
  /** The console's address by way of this network. */
  readonly url: string;
  /** Holds the data in one direction, as a stalled connection does. Returns a function that lets it all through. */
  hold(direction: "to the page" | "to the server"): () => void;
}

export async function startNetwork(consoleUrl: string): Promise<Network> {
  const url = new URL(consoleUrl);
  const port = Number(url.port);
  const readers = { "to the page": [] as Socket[], "to the server": [] as Socket[] };
  const held = new Set<string>();
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const [from, to, direction] of [
      [near, far, "to the server"],
      [far, near, "to the page"],
    ] as const) {
      from
        .setNoDelay()
        .on("data", (bytes) => to.write(bytes))
        .on("error", () => {})
        .on("close", () => to.destroy());
      readers[direction].push(from);
      if (held.has(direction)) from.pause();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of Object.values(readers).flat()) socket.destroy();
  });
  url.port = `${(server.address() as AddressInfo).port}`;
  return {
    url: url.href,
    hold(direction) {
      held.add(direction);
      for (const socket of readers[direction]) socket.pause();
      return () => {
        held.delete(direction);
        for (const socket of readers[direction]) socket.resume();
      };
    },
  };
}
