import { nodeCrypto } from "@emberlink/link";
import { expect, it } from "vitest";
import { readEnvelope } from "../wire/datagram.js";
import { PacketWriter } from "../wire/packet.js";
import { Session } from "./session.js";

it("keeps count past the 16 bits on the wire, and tells an old datagram from the one with the same low bits", () => {
  const [send, receive] = [nodeCrypto.randomBytes(32), nodeCrypto.randomBytes(32)];
  const robot = new Session(nodeCrypto, 7, { send, receive });
  const site = new Session(nodeCrypto, 7, { send: receive, receive: send });
  const first = robot.seal(new PacketWriter(0)).datagram;

  expect(site.open(readEnvelope(first))).toEqual({ number: 0, newest: true, records: [] });
  expect(site.open(readEnvelope(first))).toBe("replayed");
  for (let number = 1; number <= 66_000; number++) {
    const { datagram } = robot.seal(new PacketWriter(0));
    if (number % 22_000 === 0) expect(site.open(readEnvelope(datagram)).number).toBe(number);
  }
  expect(site.open(readEnvelope(first))).toBe("unauthentic");
});
