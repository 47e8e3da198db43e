import { slotOf } from "../connection/handshake-responder.js";
import type { Address } from "../endpoint.js";
import { EmberlinkError } from "../error.js";
import { MAX_ROBOTS } from "../wire/constants.js";
import { readEnvelope } from "../wire/datagram.js";
import type { OperatorEndpoint } from "./operator-endpoint.js";
import { UnknownKeyDetector } from "./unknown-key-detector.js";

/**
 * Lets the endpoints of many keys share one port. It finds a datagram's endpoint in constant time and without
 * cryptography, so junk costs almost nothing, and one robot's traffic never touches another's state.
 */
export class ConnectionTable<Entry extends { readonly endpoint: OperatorEndpoint }> {
  /** How many datagrams were for no endpoint. */
  unclaimed = 0;
  readonly #onUnknownKey: (from: Address) => void;
  readonly #unknownKeys = new UnknownKeyDetector();
  readonly #bySlot: (Entry | undefined)[] = Array(MAX_ROBOTS).fill(undefined);
  readonly #byKeyHint = new Map<number, Entry>();

  /** `onUnknownKey` is called when a host keeps sending initiations with a key that is not in the table. */
  constructor(onUnknownKey: (from: Address) => void) {
    this.#onUnknownKey = onUnknownKey;
  }

  /** Returns the address that is sending initiations with an unknown key, if there is one. */
  unknownKeySource(nowMs: number): Address | undefined {
    return this.#unknownKeys.activeSource(nowMs);
  }

  /** `create` must give the slot to its endpoint. The endpoint's key hints must differ from all others in the table. */
  add(create: (slot: number) => Entry): Entry {
    const slot = this.#bySlot.indexOf(undefined);
    if (slot < 0) throw new EmberlinkError("too_many_robots", `one receiver takes at most ${MAX_ROBOTS} robots`);
    const entry = create(slot);
    this.#bySlot[slot] = entry;
    this.update(entry);
    return entry;
  }

  /** Call this when the keys of an entry's endpoint have changed. */
  update(entry: Entry): void {
    this.#forgetHints(entry);
    for (const hint of entry.endpoint.keyHints) this.#byKeyHint.set(hint, entry);
  }

  remove(entry: Entry): void {
    this.#bySlot[this.#bySlot.indexOf(entry)] = undefined;
    this.#forgetHints(entry);
  }

  /** Returns the entry that the datagram claims to be for. Only its endpoint can check that it is authentic. */
  route(datagram: Uint8Array, from: Address, nowMs: number): Entry | undefined {
    const envelope = readEnvelope(datagram);
    if (envelope?.kind === "data") {
      const entry = this.#bySlot[slotOf(envelope.connectionId)];
      if (entry?.endpoint.knowsConnection(envelope.connectionId)) return entry;
    } else if (envelope?.kind === "initiation") {
      const entry = this.#byKeyHint.get(envelope.keyHint);
      if (entry) return entry;
      if (this.#unknownKeys.shouldWarn(from, envelope.keyHint, nowMs)) this.#onUnknownKey(from);
    }
    this.unclaimed += 1;
    return undefined;
  }

  #forgetHints(entry: Entry): void {
    for (const [hint, owner] of this.#byKeyHint) if (owner === entry) this.#byKeyHint.delete(hint);
  }
}
