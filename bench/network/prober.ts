// One end of a link probe: sends its plan to the other end, and notes what comes from there.
//
//     prober.ts PORT

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { clockMs, sleepUntil } from "../clock.js";
import type { ProberOrders } from "./probe.js";
import type { Arrival } from "./probe-plan.js";

const IP_AND_UDP_BYTES = 28;

const port = Number(process.argv[2]);
const socket = createSocket({ type: "udp4", recvBufferSize: 4 * 2 ** 20 }).bind(port);
process.stdin.on("end", () => process.exit());
const [line] = await once(createInterface({ input: process.stdin }), "line");
const { peer, plan, startMs, listenMs }: ProberOrders = JSON.parse(line);

const arrivals: Arrival[] = [];
socket.on("message", (datagram) => {
  arrivals.push({ index: datagram.readUInt32BE(0), sentMs: datagram.readDoubleBE(4), arrivedMs: clockMs() - startMs });
});

for (const [index, { atMs, wireBytes }] of plan.entries()) {
  await sleepUntil(startMs + atMs);
  const datagram = Buffer.alloc(wireBytes - IP_AND_UDP_BYTES);
  datagram.writeUInt32BE(index, 0);
  datagram.writeDoubleBE(clockMs() - startMs, 4);
  await new Promise((sent) => socket.send(datagram, port, peer, sent));
}
await sleepUntil(startMs + listenMs);
console.log(JSON.stringify(arrivals));
