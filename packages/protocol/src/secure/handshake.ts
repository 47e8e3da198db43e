// Emberlink's two handshake datagrams, the robot's call and the receiver's answer, around the Noise messages.

import { ByteReader, ByteWriter, concat, parse, utf8 } from "../wire/bytes.js";
import { FEATURES, VERSION } from "../wire/constants.js";
import { answerHeader, callHeader, type EnvelopeOf } from "../wire/datagram.js";
import type { CryptoSuite } from "./crypto-suite.js";
import { accept, initiate, type NoiseSetup } from "./noise.js";
import { Session } from "./session.js";

const PROLOGUE = utf8("emberlink");
const HINT_LABEL = utf8("emberlink key hint");

/** Tells a receiver which of its keys to try, and nothing about the key. */
export function keyHint(crypto: CryptoSuite, key: Uint8Array): number {
  return new ByteReader(crypto.hmacSha256(key, HINT_LABEL)).u32();
}

export function randomId(crypto: CryptoSuite): number {
  return new ByteReader(crypto.randomBytes(4)).u32();
}

export interface Call {
  readonly id: number;
  readonly datagram: Uint8Array;
  /** Gives `undefined` unless `answer` is the authentic answer to this call. */
  finish(answer: EnvelopeOf<"answer">): Session | undefined;
}

export function makeCall(crypto: CryptoSuite, key: Uint8Array): Call {
  const id = randomId(crypto);
  const header = callHeader(keyHint(crypto, key), id);
  const noise = initiate(setup(crypto, key, header), new ByteWriter().u8(VERSION).varint(FEATURES).finish());
  return {
    id,
    datagram: concat(header, noise.message),
    finish(answer) {
      const result = noise.finish(answer.body);
      if (!result) return undefined;
      const terms = parse(result.payload, (reader) => ({ ...readOffer(reader), connectionId: reader.u32() }));
      return terms?.version === VERSION ? new Session(crypto, terms.connectionId, result.keys) : undefined;
    },
  };
}

export interface IncomingCall {
  answer(connectionId: number): { datagram: Uint8Array; session: Session } | undefined;
}

/** Gives `undefined` unless the call was made with `key`. */
export function checkCall(crypto: CryptoSuite, key: Uint8Array, call: EnvelopeOf<"call">): IncomingCall | undefined {
  const noise = accept(setup(crypto, key, call.header), call.body);
  const offer = noise && parse(noise.payload, readOffer);
  if (!noise || !offer || offer.version < VERSION) return undefined;
  return {
    answer(connectionId) {
      const terms = new ByteWriter().u8(VERSION).varint(offer.features & FEATURES);
      const reply = noise.reply(terms.u32(connectionId).finish());
      if (!reply) return undefined;
      return {
        datagram: concat(answerHeader(call.callId), reply.message),
        session: new Session(crypto, connectionId, reply.keys),
      };
    },
  };
}

function readOffer(reader: ByteReader): { version: number; features: number } {
  return { version: reader.u8(), features: reader.varint() };
}

function setup(crypto: CryptoSuite, psk: Uint8Array, header: Uint8Array): NoiseSetup {
  return { crypto, psk, prologue: concat(PROLOGUE, header) };
}
