import type { Channel, Peer, RecordHandlers } from "../../connection/channel.js";
import { EmberlinkError } from "../../error.js";
import type { Bond } from "../../path/bond.js";
import type { OutgoingPacket } from "../../path/outgoing-packet.js";
import type { Pacer, TrafficClass } from "../../path/pacer.js";
import { type Outbox, PRIORITY } from "../../scheduler/outbox.js";
import { LONG_AGO, soonest } from "../../time.js";
import { REPORT_INTERVAL_MS } from "../../wire/constants.js";
import { checkNamedValue } from "../../wire/limits.js";
import { type AlertBodies, type AlertKey, type AlertRecord, alertId, parseAlertId } from "./records.js";
import { REFUSED_ALERT_NAME, RefusalReports } from "./refusal-reports.js";

/** How many alerts may be pending in all, and under one name. */
const CAPACITY = 2048;
const MAX_OF_ONE_NAME = 256;
/**
 * A name may also hold no more than this share of the free room, so that there is always room for one that holds less.
 * This is the dynamic threshold of Choudhury and Hahne (IEEE/ACM Transactions on Networking, 1998).
 */
const SHARE_OF_FREE_ROOM = 0.25;
/** The waits after each early copy. Later ones wait for a round trip. */
const REPEAT_MS = [50, 50];
/** On a lossy link a second copy follows the first at once, which takes 50 ms off the slowest deliveries. */
const LOSSY_REPEAT_MS = [0, 50, 50];
const LOSSY = 0.03;
/** An alert that has not left within this time joins the backlog, so that a newer one can pass it. */
const NEW_FOR_MS = 250;

/** An acknowledged alert is sent again, at growing intervals, in case its receipt has been lost. */
const ASK_AGAIN_MS = { first: 500, longest: 60_000 } as const;
/** An operator that has had an alert for this long without storing it is assumed to be unable to store. */
const STORE_TIMEOUT_MS = 30_000;

export interface PendingAlert extends AlertKey {
  readonly name: string;
  readonly json: string;
  readonly madeAtMs: number;
  /** Its wall-clock time. It is set only for an alert from before a reboot, whose `madeAtMs` may be too late. */
  readonly wallMs?: number | undefined;
}

interface Entry {
  readonly alert: PendingAlert;
  readonly raisedAtMs: number;
  copies: number;
  dueAtMs: number;
  /** When the first copy that is known to have arrived was sent. */
  arrivedAtMs: number | undefined;
}

/** Holds each alert until the operator has stored it, through outages and across connections. */
export class AlertOutbox implements Channel, Outbox {
  readonly priority = PRIORITY.alert;
  readonly outboxes = [this];
  readonly handlers: RecordHandlers<AlertBodies> = {
    alerts_stored: ({ instance, numbers }) => {
      for (const number of numbers) {
        const alert = this.#pending.get(alertId({ instance, number }))?.alert;
        if (alert) this.#deliver(alert);
      }
    },
  };
  readonly #reservedNames = new Set<string>();
  readonly #instance: string;
  readonly #onDelivered: (id: string, madeAtMs: number) => void;
  /** By id, oldest first. */
  readonly #pending = new Map<string, Entry>();
  readonly #countByName = new Map<string, number>();
  readonly #unsaved = new Set<PendingAlert>();
  readonly #refusals = new RefusalReports((json, madeAtMs, nowMs) =>
    this.#raise(REFUSED_ALERT_NAME, json, madeAtMs, nowMs),
  );
  readonly parts = [this.#refusals];
  #nextNumber = 0;

  /** `restored` are those that earlier runs left, oldest first. */
  constructor(
    instance: string,
    restored: readonly PendingAlert[],
    onDelivered: (id: string, madeAtMs: number) => void,
  ) {
    this.#instance = instance;
    this.#onDelivered = onDelivered;
    this.restore(restored);
  }

  /** Adds stored alerts, unless they are pending already. */
  restore(alerts: readonly PendingAlert[]): void {
    for (const alert of alerts) if (!this.#pending.has(alertId(alert))) this.#add(alert, LONG_AGO);
  }

  get pendingCount(): number {
    return this.#pending.size;
  }

  /** Reserves room for a name that the library raises itself, even when a program's names have taken all the rest. */
  reserve(name: string): void {
    this.#reservedNames.add(name);
  }

  /**
   * Returns the alert's id. If there is no room, it throws an `EmberlinkError` and reports the refusal to the operator.
   * An alert that is raised again under the same `id` reaches the operator once.
   */
  raise(name: string, json: string, madeAtMs: number, nowMs: number, id?: string): string {
    checkNamedValue(name, json, "an alert");
    const key = id === undefined ? undefined : this.#keyOf(id);
    if (id !== undefined && this.#pending.has(id)) return id;
    if (this.#makeRoom(name, nowMs)) return this.#raise(name, json, madeAtMs, nowMs, key);
    this.#refusals.note(name, madeAtMs, nowMs);
    const counts = `${this.#countOf(name)} alerts of this name are waiting for the link, of ${this.#pending.size} in all`;
    throw new EmberlinkError("too_many_alerts", `${counts}, which is the limit; this one was not accepted`);
  }

  /** Returns the pending alerts that were raised since the last call, for the driver to store. */
  takeUnsaved(): PendingAlert[] {
    const alerts = [...this.#unsaved];
    this.#unsaved.clear();
    return alerts;
  }

  /** The operator may have crashed before storing, so no alert counts as having arrived. */
  handleLinkLost(): void {
    for (const entry of this.#pending.values()) entry.arrivedAtMs = undefined;
  }

  handleConnect(_peer: Peer, nowMs: number): void {
    this.handleResume(nowMs);
  }

  /** The link is back, perhaps to another run of the operator, so every alert starts over. */
  handleResume(nowMs: number): void {
    for (const entry of this.#pending.values())
      Object.assign(entry, { copies: 0, dueAtMs: nowMs, arrivedAtMs: undefined });
  }

  readyAtMs({ pacer }: Bond, nowMs: number): number {
    return soonest(this.#pending.values(), (entry) => readyAtMs(entry, pacer, nowMs));
  }

  /** Adds new alerts first, and then those that have been sent least often. Names take turns. */
  fill(packet: OutgoingPacket<AlertRecord>, { pacer, loss, roundTripMs }: Bond, nowMs: number): TrafficClass {
    const ready = [...this.#pending.values()].filter((entry) => readyAtMs(entry, pacer, nowMs) <= nowMs);
    const fresh = ready.filter((entry) => isNew(entry, nowMs));
    const waits = loss > LOSSY ? LOSSY_REPEAT_MS : REPEAT_MS;
    const ackTimeoutMs = roundTripMs + 2 * REPORT_INTERVAL_MS;
    // A new alert shares its datagram with no backlog, whose airtime would delay it.
    for (const entry of roundRobin(fresh.length > 0 ? fresh : ready).sort((a, b) => a.copies - b.copies)) {
      const onAck = (arrived: boolean): void => {
        if (!arrived) return;
        entry.arrivedAtMs ??= nowMs;
        const waitMs = Math.min(ASK_AGAIN_MS.longest, ASK_AGAIN_MS.first + nowMs - entry.arrivedAtMs);
        entry.dueAtMs = nowMs + ackTimeoutMs + waitMs;
      };
      if (!this.#write(entry.alert, packet, onAck)) break;
      entry.dueAtMs = nowMs + (waits[entry.copies] ?? ackTimeoutMs);
      entry.copies += 1;
    }
    return "alert";
  }

  #write(alert: PendingAlert, packet: OutgoingPacket<AlertRecord>, onAck: (arrived: boolean) => void): boolean {
    const { instance, number, name, json, wallMs } = alert;
    const content = { number, name, json, madeAt: packet.wireTime(alert.madeAtMs) };
    if (instance === this.#instance) return packet.add({ type: "alert", ...content }, onAck);
    return packet.add({ type: "restored_alert", instance, wallMs, ...content }, onAck);
  }

  /** An operator that cannot store must not block new alerts, so those that it has had for long count as delivered. */
  #makeRoom(name: string, nowMs: number): boolean {
    const share = (): number =>
      this.#reservedNames.has(name) ? MAX_OF_ONE_NAME : SHARE_OF_FREE_ROOM * (CAPACITY - this.#pending.size);
    const full = (): boolean => this.#countOf(name) >= Math.min(MAX_OF_ONE_NAME, share());
    for (const { alert, arrivedAtMs = nowMs } of this.#pending.values()) {
      if (!full()) return true;
      const helps = alert.name === name || this.#countOf(name) < MAX_OF_ONE_NAME;
      if (helps && nowMs - arrivedAtMs > STORE_TIMEOUT_MS) this.#deliver(alert);
    }
    return !full();
  }

  #countOf(name: string): number {
    return this.#countByName.get(name) ?? 0;
  }

  #keyOf(id: string): AlertKey {
    const key = typeof id === "string" ? parseAlertId(id) : undefined;
    if (key && (key.instance !== this.#instance || key.number < this.#nextNumber)) return key;
    throw new EmberlinkError(
      "bad_input",
      "an alert's id must be 16 random hex digits of your own, a hyphen and a number, such as 5be0c19a7d3f4e21-0",
    );
  }

  #raise(name: string, json: string, madeAtMs: number, nowMs: number, key?: AlertKey): string {
    const alert = { ...(key ?? { instance: this.#instance, number: this.#nextNumber++ }), name, json, madeAtMs };
    this.#add(alert, nowMs);
    this.#unsaved.add(alert);
    return alertId(alert);
  }

  #add(alert: PendingAlert, raisedAtMs: number): void {
    this.#pending.set(alertId(alert), { alert, raisedAtMs, copies: 0, dueAtMs: raisedAtMs, arrivedAtMs: undefined });
    this.#countByName.set(alert.name, this.#countOf(alert.name) + 1);
  }

  #deliver(alert: PendingAlert): void {
    const id = alertId(alert);
    this.#pending.delete(id);
    this.#unsaved.delete(alert);
    this.#refusals.handleSettled(id);
    if (this.#countOf(alert.name) > 1) this.#countByName.set(alert.name, this.#countOf(alert.name) - 1);
    else this.#countByName.delete(alert.name);
    this.#onDelivered(id, alert.madeAtMs);
  }
}

/** Orders the entries round robin by name. */
function roundRobin(entries: readonly Entry[]): Entry[] {
  const seen = new Map<string, number>();
  const turns = entries.map((entry) => {
    const turn = seen.get(entry.alert.name) ?? 0;
    seen.set(entry.alert.name, turn + 1);
    return { entry, turn };
  });
  return turns.sort((a, b) => a.turn - b.turn).map(({ entry }) => entry);
}

function readyAtMs(entry: Entry, pacer: Pacer, nowMs: number): number {
  return Math.max(entry.dueAtMs, pacer.alertAtMs(entry.copies === 0 && isNew(entry, nowMs)));
}

function isNew(entry: Entry, nowMs: number): boolean {
  return entry.copies <= LOSSY_REPEAT_MS.length && nowMs - entry.raisedAtMs < NEW_FOR_MS;
}
