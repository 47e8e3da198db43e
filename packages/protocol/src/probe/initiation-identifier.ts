import type { CryptoSuite } from "../crypto/crypto-suite.js";
import { checkInitiation, keyHint } from "../crypto/handshake.js";
import { bothKeys, type Key } from "../crypto/key.js";
import { readEnvelope } from "../wire/datagram.js";

/** Returns a function that finds whose key a handshake initiation was made with, without responding to it. */
export function initiationIdentifier<Name>(
  crypto: CryptoSuite,
  keys: ReadonlyMap<Name, Key>,
): (datagram: Uint8Array) => { readonly name: Name; readonly old: boolean } | "another key" | "no initiation" {
  const byHint = new Map(
    [...keys].flatMap(([name, both]) =>
      bothKeys(both).map((key) => [keyHint(crypto, key), { name, key, old: key === both.old }]),
    ),
  );
  return (datagram) => {
    const envelope = readEnvelope(datagram);
    if (envelope?.kind !== "initiation") return "no initiation";
    const known = byHint.get(envelope.keyHint);
    return known && checkInitiation(crypto, known.key, envelope) ? known : "another key";
  };
}
