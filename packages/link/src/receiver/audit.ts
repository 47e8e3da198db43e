// The audit log: who did what at the operator's end, and when.

import { monotonicMs } from "../runtime/clock.js";
import { BoundedLog, type LogEntry } from "./log/bounded-log.js";
import type { Receiver } from "./types.js";

const KEPT_EVENTS = 4096;
const KEPT_BYTES = 8 << 20;

export type AuditAction =
  /** Each open page signs in and out by itself. */
  | { readonly action: "sign_in"; readonly role: string; readonly address: string }
  | { readonly action: "sign_out"; readonly reason: "closed" | "removed" | "expired" }
  | { readonly action: "control_requested" }
  /** `from` is the user who had control. */
  | { readonly action: "control_taken"; readonly from?: string }
  /** The event's `user` is the one who had control. */
  | {
      readonly action: "control_ended";
      readonly reason: "left" | "handed_over" | "taken" | "away" | "moved" | "signed_out" | "closed";
    }
  | { readonly action: "stop"; readonly id: string }
  /** `id` is that of the release's outcome, which says whether it worked. */
  | { readonly action: "release"; readonly stop: string; readonly id: string }
  /** One press, hold or final value of one of the robot's own controls. Driving is not listed. */
  | { readonly action: "command"; readonly name: string; readonly data: unknown; readonly id: string }
  /** `id` and `name` are the alert's. */
  | { readonly action: "acknowledge"; readonly id: string; readonly name: string | null }
  | { readonly action: "stream"; readonly name: string; readonly weight?: number; readonly paused?: boolean }
  | { readonly action: "snapshot"; readonly stream: string }
  | { readonly action: "download"; readonly name: string };

export type AuditEntry = AuditAction & {
  /** `null` for a sign-in or sign-out, and for a stop of every robot. */
  readonly robot: string | null;
  /** `null` for a program, or the console itself. */
  readonly user: string | null;
};

export type AuditEvent = AuditEntry & {
  readonly type: "audit";
  /** By this host's wall clock, in ISO 8601. */
  readonly time: string;
  readonly monotonicMs: number;
};

/** This reader fell so far behind that `count` audit events are no longer kept. */
export interface MissedAuditEvent {
  readonly type: "missed_events";
  readonly robot: null;
  readonly of: "audit";
  readonly count: number;
}

const logs = new WeakMap<Receiver, AuditLog>();

/** Records an action as of now. A closed receiver takes it too, for the listeners that it still has. */
export function audit(receiver: Receiver, entry: AuditEntry): void {
  const time = new Date().toISOString();
  logs.get(receiver)?.add({ type: "audit", time, ...entry, monotonicMs: Math.floor(monotonicMs()) });
}

/** A receiver's recent audit events. They have a log to themselves, so that no other kind can evict them. */
export class AuditLog {
  readonly #events = new BoundedLog(KEPT_EVENTS, KEPT_BYTES, (count) => ({
    type: "missed_events",
    robot: null,
    of: "audit",
    count,
  }));
  readonly #emit: (event: AuditEvent) => void;

  constructor(receiver: Receiver, emit: (event: AuditEvent) => void) {
    this.#emit = emit;
    logs.set(receiver, this);
  }

  add(event: AuditEvent): void {
    this.#events.add(() => event, JSON.stringify(event).length);
    this.#emit(event);
  }

  /** Returns a new reader, which starts at the run's first event. */
  reader(): LogEntry {
    return this.#events.reader("first");
  }
}
