// The two handshake datagrams, which wrap the Noise messages: the robot's initiation and the operator's response.

import { ByteReader, concat, hex, parse, utf8 } from "../wire/bytes.js";
import { INSTANCE_BYTES, VERSION } from "../wire/constants.js";
import { type EnvelopeOf, initiationHeader, responseHeader } from "../wire/datagram.js";
import * as field from "../wire/fields.js";
import type { CryptoSuite } from "./crypto-suite.js";
import { accept, initiate, type NoiseSetup } from "./noise.js";
import { Session } from "./session.js";

const PROLOGUE = utf8("emberlink");
/** Makes an initiation as long as its response, so that a replay from a forged address cannot amplify traffic. */
const PADDING = new Uint8Array(4);
/** No connection has this id. */
export const NO_CONNECTION = 0;
const HINT_LABEL = utf8("emberlink key hint");

/** The payloads of the initiation and of the response. */
const OFFER = field.struct({
  version: field.u8,
  features: field.varint,
  silentId: field.u32,
  padding: field.bytes(PADDING.length),
});
const REPLY = field.struct({ version: field.u8, connectionId: field.u32, operator: field.id(INSTANCE_BYTES) });

/** Lets the operator choose which of its keys to try. It reveals nothing about the key. */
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

export interface PendingInitiation {
  readonly id: number;
  readonly datagram: Uint8Array;
  /** Returns `undefined` unless the response is authentic. `operator` is the operator's instance. */
  finish(response: EnvelopeOf<"response">): { session: Session; operator: string } | OtherVersion | undefined;
}

/** `silentId` is the id of the connection that the robot still has, but hears nothing on or made with another key. */
export function makeInitiation(
  crypto: CryptoSuite,
  key: Uint8Array,
  features: number = 0,
  silentId: number = NO_CONNECTION,
): PendingInitiation {
  const id = randomId(crypto);
  const hint = keyHint(crypto, key);
  const header = initiationHeader(hint, id);
  const offer = field.encode(OFFER, { version: VERSION, features, silentId, padding: PADDING });
  const noise = initiate(setup(crypto, key, header), offer);
  return {
    id,
    datagram: concat(header, noise.message),
    finish(response) {
      const result = noise.finish(response.body);
      if (!result) return undefined;
      const [version = VERSION] = result.payload;
      if (version !== VERSION) return { version };
      const fields = parse(result.payload, REPLY.read);
      if (!fields) return undefined;
      return {
        session: new Session(crypto, fields.connectionId, result.keys, features, hint),
        operator: fields.operator,
      };
    },
  };
}

export interface IncomingInitiation {
  /** If this version is not ours, the response only names ours, and its session must not be used. */
  readonly version: number;
  readonly silentId: number;
  respond(connectionId: number, instance: Uint8Array): { datagram: Uint8Array; session: Session } | undefined;
}

/** Returns `undefined` unless the initiation was made with `key`. */
export function checkInitiation(
  crypto: CryptoSuite,
  key: Uint8Array,
  initiation: EnvelopeOf<"initiation">,
): IncomingInitiation | undefined {
  const noise = accept(setup(crypto, key, initiation.header), initiation.body);
  const offer = noise && parse(noise.payload, OFFER.read);
  if (!noise || !offer) return undefined;
  return {
    version: offer.version,
    silentId: offer.silentId,
    respond(connectionId, instance) {
      const reply = noise.reply(field.encode(REPLY, { version: VERSION, connectionId, operator: hex(instance) }));
      if (!reply) return undefined;
      return {
        datagram: concat(responseHeader(initiation.initiationId), reply.message),
        session: new Session(crypto, connectionId, reply.keys, offer.features, initiation.keyHint),
      };
    },
  };
}

function setup(crypto: CryptoSuite, psk: Uint8Array, header: Uint8Array): NoiseSetup {
  return { crypto, psk, prologue: concat(PROLOGUE, header) };
}
