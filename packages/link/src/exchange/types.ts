// What crosses with a deadline, in the shapes that users see. Each event is also a line on a socket.

import type { Failsafe, RefusalReason, VehicleState } from "@emberlink/protocol";

interface Aged {
  /** The best estimate. */
  readonly ageMs: number;
  /** Never below the truth. */
  readonly ageMaxMs: number;
  /** When those held, on the host's monotonic clock. */
  readonly monotonicMs: number;
}

export interface CommandEvent extends Aged {
  readonly type: "command";
  readonly name: string;
  readonly data: unknown;
  /** On the host's monotonic clock. Do not act on it later. */
  readonly expiresAtMs: number;
  /** On the same clock, if it has a deadman: when that trips unless another such command comes. */
  readonly failsafeAtMs?: number;
}

export interface FailsafeEvent {
  readonly type: "failsafe";
  readonly name: string;
  readonly reason: Failsafe["reason"];
}

export interface StopEvent {
  readonly type: "stop";
  readonly id: string;
}

export interface ReleaseEvent {
  readonly type: "release";
  /** The id of the stop that no longer holds. */
  readonly stop: string;
}

export interface MessageEvent extends Aged {
  readonly type: "message";
  /** The same at both ends. */
  readonly id: string;
  readonly tag: string;
  readonly data: unknown;
  /** On the host's monotonic clock, if it has a deadline. */
  readonly expiresAtMs?: number;
}

export interface MessageOutcomeEvent {
  readonly type: "outcome";
  readonly of: "message";
  readonly id: string;
  readonly tag: string;
  /** "delivered": a program was handed it. "unread": it arrived, and was discarded before any program took it. */
  readonly outcome: "delivered" | "missed" | "unread" | "unknown";
}

/** The site has the message, and keeps it until a program there reads it. Its outcome follows then. */
export interface HeldEvent {
  readonly type: "held";
  readonly id: string;
  readonly tag: string;
}

export type OutcomeEvent = { readonly robot: string } & (
  | MessageOutcomeEvent
  | ({
      readonly type: "outcome";
      readonly id: string;
      readonly outcome: "delivered" | "replaced" | "expired" | "refused" | "unknown";
      /** Why it was refused. */
      readonly reason?: RefusalReason;
    } & ({ readonly of: "command"; readonly name: string } | { readonly of: "release"; readonly stop: string }))
);

export interface RequestEvent extends Aged {
  readonly type: "request";
  readonly robot: string;
  readonly id: string | number;
  readonly name: string;
  readonly data: unknown;
  /** How long there is to answer in, with the way back allowed for. */
  readonly remainingMs: number;
}

type Stage = "robot" | "uplink" | "queue" | "work" | "downlink";

/** A robot got no answer in time. The ages are those of the moment when the budget ran out. */
export interface MissEvent extends Aged {
  readonly type: "miss";
  readonly robot: string;
  readonly id: string | number;
  readonly name: string;
  readonly budgetMs: number;
  /** Where the request was then. */
  readonly stage: Stage;
  /** Adds up to `budgetMs`. */
  readonly spentMs: Readonly<Record<Stage, number>>;
}

/** How a request ended. After a miss, `data` is what the fallback gave. */
export interface Reply {
  readonly type: "answer" | "miss";
  readonly id: string | number;
  readonly name: string;
  readonly data?: unknown;
  readonly elapsedMs: number;
}

export interface SiteStopEvent extends StopEvent {
  /** `null` if it was given with no name before any robot had connected. */
  readonly robot: string | null;
  /** The robot has said that it holds this stop. */
  readonly confirmed: boolean;
  /** What its autopilot has made of the stop. Only a robot with MAVLink has it, and only once it has confirmed. */
  readonly vehicle?: VehicleState;
}

export type SiteFailsafeEvent = FailsafeEvent & { readonly robot: string };

/** A command as it was given at the site, by whatever means. Its `outcome` follows. */
export interface SiteCommandEvent {
  readonly type: "command";
  readonly robot: string;
  readonly id: string;
  readonly name: string;
  readonly data: unknown;
  /** Since the operator gave it. */
  readonly ageMs: number;
  /** Of the picture that the operator saw then, or `null` if there was none. */
  readonly pictureAgeMaxMs: number | null;
  readonly monotonicMs: number;
}

export type SiteReleaseEvent = ReleaseEvent & { readonly robot: string };
export type SiteMessageEvent = MessageEvent & { readonly robot: string };
export type SiteEvent =
  OutcomeEvent | RequestEvent | MissEvent | SiteFailsafeEvent | SiteStopEvent | SiteReleaseEvent | SiteMessageEvent;

export interface MessageOptions {
  /** From 0 to 9, and 5 unless given. The highest leaves first. */
  readonly priority?: number;
  /** Without it there is no deadline. */
  readonly budgetMs?: number;
  /** When it was made, on this host's monotonic clock. Now, unless given. */
  readonly madeAtMs?: number | undefined;
}

export interface RequestOptions {
  /** What the site will call it. One is made up unless given, or if this one has been used. */
  readonly id?: string | number;
  /** In place of the one that is set for its name. */
  readonly budgetMs?: number;
  /** When it was made, on this host's monotonic clock. Now, unless given. */
  readonly madeAtMs?: number | undefined;
  /** Called on a miss, with the request's data. It may be async. */
  readonly fallback?: (data: unknown) => unknown;
}

export interface ReleaseOptions {
  /** Counts only if it is less than the robot's own. */
  readonly budgetMs?: number;
  /** When the operator gave it, on this host's monotonic clock. Now, unless given. */
  readonly madeAtMs?: number;
}

export interface CommandOptions extends ReleaseOptions {
  /** Of the picture that the operator saw, if that may be older than the receiver's. `null` if there was none. */
  readonly pictureAgeMaxMs?: number | null;
  /** For how long the operator had held the control. The robot refuses a press that has lasted through a halt. */
  readonly heldMs?: number;
}

export interface ServeOptions {
  /** How many requests are worked on at once. 1 unless given. */
  readonly concurrency?: number;
  /** Gives up on a request this long after it was made, if the robot would wait longer. */
  readonly budgetMs?: number;
  readonly signal?: AbortSignal;
}

/** Gives the answer's data, or a promise of it. `signal` aborts once that could no longer be in time. */
export type RequestHandler = (request: RequestEvent, signal: AbortSignal) => unknown;
