import { formatAddress, UdpSocket } from "@emberlink/link";
import { type Address, IP_UDP_BYTES } from "@emberlink/protocol";
import { LinkDirection, type LinkPreset } from "@emberlink/sim";

export interface EmulatedRadio {
  /** Send here in place of the receiver. */
  readonly address: string;
  close(): Promise<void>;
}

/** Relays real UDP on loopback between one robot and `receiver`, through the link model. */
export async function startEmulatedRadio(
  preset: LinkPreset,
  receiver: Address,
  seed: number = 1,
): Promise<EmulatedRadio> {
  const directions = { up: new LinkDirection(preset.up, 2 * seed), down: new LinkDirection(preset.down, 2 * seed + 1) };
  const flying = { up: [] as Uint8Array[], down: [] as Uint8Array[] };
  const startMs = performance.now();
  let robot: Address | undefined;

  const socket = await UdpSocket.open({ host: receiver.host, port: 0 }, (datagram, from) => {
    const way = from.port === receiver.port ? "down" : "up";
    if (way === "up") robot = from;
    const to = way === "up" ? receiver : robot;
    const nowMs = performance.now() - startMs;
    const transit = directions[way].transit(nowMs, datagram.length + IP_UDP_BYTES);
    if (!to || transit.fate !== "delivered") return;
    // Timers of nearly the same moment may fire out of order, and the model's radio does not reorder.
    flying[way].push(datagram);
    setTimeout(() => socket.send(flying[way].shift()!, to).catch(() => {}), transit.arrivesAtMs - nowMs).unref();
  });
  return { address: formatAddress(socket.address), close: () => socket.close() };
}
