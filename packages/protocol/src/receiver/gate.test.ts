import { nodeCrypto } from "@emberlink/link";
import { expect, it } from "vitest";
import { makeCall } from "../secure/handshake.js";
import { readEnvelope } from "../wire/datagram.js";
import { Gate } from "./gate.js";

const key = nodeCrypto.randomBytes(32);
const from = (host) => ({ host, port: 1 });
const call = () => readEnvelope(makeCall(nodeCrypto, key).datagram);

it("answers a call once, with no more bytes than came", () => {
  const gate = new Gate(nodeCrypto, key, new Uint8Array(8), 0);
  const { datagram, finish } = makeCall(nodeCrypto, key);
  const answer = gate.answer(readEnvelope(datagram), from("robot"), 0);

  expect(answer.length).toBeLessThanOrEqual(datagram.length);
  expect(gate.halfOpen(finish(readEnvelope(answer)).session.connectionId).address).toEqual(from("robot"));
  expect(gate.answer(readEnvelope(datagram), from("robot"), 0)).toBe("replayed");
  expect(gate.answer(readEnvelope(datagram), from("other"), 1001)).toBe("replayed");
});

it("lets a robot in through forgeries and replays from its own address", () => {
  const gate = new Gate(nodeCrypto, key, new Uint8Array(8), 0);
  const old = call();
  gate.answer(old, from("robot"), 0);
  for (let i = 0; i < 300; i++) {
    expect(gate.answer({ ...old, body: nodeCrypto.randomBytes(50) }, from("robot"), 0)).toBe("unauthentic");
    expect(gate.answer(old, from("robot"), 0)).toBe("replayed");
  }
  expect(gate.answer(call(), from("robot"), 0)).toBeInstanceOf(Uint8Array);
});

it("limits each source, and leaves room for another", () => {
  const gate = new Gate(nodeCrypto, key, new Uint8Array(8), 0);
  const answers = Array.from({ length: 120 }, () => gate.answer(call(), from("noisy"), 0));
  expect(answers.filter((answer) => answer === "rateLimited")).toHaveLength(100);
  expect(gate.answer(call(), from("robot"), 0)).toBeInstanceOf(Uint8Array);
  expect(gate.answer(call(), from("noisy"), 100)).toBeInstanceOf(Uint8Array);
});

it("stops checking a flood of forgeries, and still lets in the robot from where it last was", () => {
  const gate = new Gate(nodeCrypto, key, new Uint8Array(8), 0);
  const { datagram, finish } = makeCall(nodeCrypto, key);
  gate.confirm(finish(readEnvelope(gate.answer(readEnvelope(datagram), from("robot"), 0))).session.connectionId);
  const forged = { ...call(), body: nodeCrypto.randomBytes(60) };
  const answers = Array.from({ length: 2000 }, (_, i) => gate.answer(forged, from(`forger-${i}`), 0));
  expect(answers.filter((answer) => answer === "unauthentic")).toHaveLength(500);
  expect(gate.answer(call(), from("robot"), 0)).toBeInstanceOf(Uint8Array);
});
