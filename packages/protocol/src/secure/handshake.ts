// Emberlink's two handshake datagrams, the robot's call and the receiver's answer, around the Noise messages.

import { ByteReader, ByteWriter, concat, hex, parse, utf8 } from "../wire/bytes.js";
import { FEATURES, INSTANCE_BYTES, VERSION } from "../wire/constants.js";
import { answerHeader, callHeader, type EnvelopeOf } from "../wire/datagram.js";
import type { CryptoSuite } from "./crypto-suite.js";
import { accept, initiate, type NoiseSetup } from "./noise.js";
import { Session } from "./session.js";

const PROLOGUE = utf8("emberlink");
/** Makes a call as long as its answer, so that replaying one from a forged address amplifies nothing. */
const PADDING = new Uint8Array(INSTANCE_BYTES);
const HINT_LABEL = utf8("emberlink key hint");

/** Tells a receiver which of its keys to try, and nothing about the key. */
export function keyHint(crypto: CryptoSuite, key: Uint8Array): number {
  return new ByteReader(crypto.hmacSha256(key, HINT_LABEL)).u32();
}

export function randomId(crypto: CryptoSuite): number {
  return new ByteReader(crypto.randomBytes(4)).u32();
}

/** The other end has the key, and speaks this version of the wire. There is no connection between two versions. */
export interface OtherVersion {
  readonly version: number;
}

export interface Call {
  readonly id: number;
  readonly datagram: Uint8Array;
  /** Gives `undefined` unless `answer` is the authentic answer to this call. `site` is the receiver's instance. */
  finish(answer: EnvelopeOf<"answer">): { session: Session; site: string } | OtherVersion | undefined;
}

export function makeCall(crypto: CryptoSuite, key: Uint8Array, features: number = 0): Call {
  const id = randomId(crypto);
  const header = callHeader(keyHint(crypto, key), id);
  const noise = initiate(setup(crypto, key, header), new ByteWriter().u8(VERSION).varint(features).finish(PADDING));
  return {
    id,
    datagram: concat(header, noise.message),
    finish(answer) {
      const result = noise.finish(answer.body);
      if (!result) return undefined;
      const [version = VERSION] = result.payload;
      if (version !== VERSION) return { version };
      const terms = parse(result.payload, (reader) => ({
        ...readOffer(reader),
        connectionId: reader.u32(),
        site: hex(reader.bytes(INSTANCE_BYTES)),
      }));
      if (!terms) return undefined;
      return {
        session: new Session(crypto, terms.connectionId, result.keys, terms.features & features),
        site: terms.site,
      };
    },
  };
}

export interface IncomingCall {
  /** If it is not ours, the answer only says which is, and its session must not be used. */
  readonly version: number;
  answer(connectionId: number, instance: Uint8Array): { datagram: Uint8Array; session: Session } | undefined;
}

/** Gives `undefined` unless the call was made with `key`. */
export function checkCall(crypto: CryptoSuite, key: Uint8Array, call: EnvelopeOf<"call">): IncomingCall | undefined {
  const noise = accept(setup(crypto, key, call.header), call.body);
  const offer =
    noise && parse(noise.payload, (reader) => ({ ...readOffer(reader), padding: reader.bytes(PADDING.length) }));
  if (!noise || !offer) return undefined;
  return {
    version: offer.version,
    answer(connectionId, instance) {
      const features = offer.features & FEATURES;
      const terms = new ByteWriter().u8(VERSION).varint(features);
      const reply = noise.reply(terms.u32(connectionId).finish(instance));
      if (!reply) return undefined;
      return {
        datagram: concat(answerHeader(call.callId), reply.message),
        session: new Session(crypto, connectionId, reply.keys, features),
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
