// The events of a receiver, in the shapes that users see. Each is also a line on its socket.

import type { Control } from "@emberlink/config";
import type { EncodedFrame, Frame, PictureAge, PictureFormat, PictureStatus, Size } from "@emberlink/media";
import type {
  CloseReason,
  Finding,
  RefusalReason,
  Stamp,
  StreamState,
  VehicleState,
  Warning,
} from "@emberlink/protocol";
import type {
  Aged,
  FailsafeEvent,
  MessageEvent,
  MessageOutcomeEvent,
  PathStatus,
  ReleaseEvent,
  StopEvent,
} from "../events/types.js";
import type { OperatorAdvertisedEvent, OperatorTopicValue } from "../topics/types.js";
import type { AuditEvent, MissedAuditEvent } from "./audit.js";

export type OutcomeEvent = { readonly robot: string } & (
  | MessageOutcomeEvent
  | ({
      readonly type: "outcome";
      readonly id: string;
      readonly outcome: "delivered" | "replaced" | "expired" | "refused" | "unknown";
      /** The reason for a refusal. */
      readonly reason?: RefusalReason;
    } & ({ readonly of: "command"; readonly name: string } | { readonly of: "release"; readonly stop: string }))
);

export interface RequestEvent extends Aged {
  readonly type: "request";
  readonly robot: string;
  readonly id: string | number;
  readonly name: string;
  readonly data: unknown;
  /** The time left to answer in, after allowing for the return trip. */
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
  /** Where the request was at that moment. */
  readonly stage: Stage;
  /** The parts add up to `budgetMs`. */
  readonly spentMs: Readonly<Record<Stage, number>>;
}

export interface OperatorStopEvent extends StopEvent {
  /** `null` if it was given with no name before any robot had connected. */
  readonly robot: string | null;
  /** Whether the robot has confirmed that it holds this stop. */
  readonly confirmed: boolean;
  /** How the vehicle responded to the stop. It is present only if the robot has an autopilot and has confirmed. */
  readonly vehicle?: VehicleState;
}

export type OperatorFailsafeEvent = FailsafeEvent & { readonly robot: string };

/** A command as the operator gave it, through any interface. Its `outcome` follows. */
export interface OperatorCommandEvent {
  readonly type: "command";
  readonly robot: string;
  readonly id: string;
  readonly name: string;
  readonly data: unknown;
  /** The time since the operator gave it. */
  readonly ageMs: number;
  /** The age of the picture that the operator saw then, or `null` if there was none. */
  readonly pictureAgeMaxMs: number | null;
  /** As the caller gave it. It is "socket" for a client of the receiver's socket, and "nats" for one of NATS. */
  readonly origin?: string;
  readonly monotonicMs: number;
}

/** A program on the robot was given a command, and would not carry it out. */
export interface RefusalEvent extends Aged {
  readonly type: "refusal";
  readonly robot: string;
  readonly name: string;
  /** The command's id, if the program gave it. */
  readonly id: string | null;
  /** In the program's own words, of up to 200 bytes. */
  readonly reason: string;
}

/** All of the controls that a robot now declares, each with its command's name. */
export interface ControlsEvent {
  readonly type: "controls";
  readonly robot: string;
  readonly controls: readonly (Control & { readonly name: string })[];
}

export type OperatorReleaseEvent = ReleaseEvent & { readonly robot: string };
export type OperatorMessageEvent = MessageEvent & { readonly robot: string };
export interface AlertEvent extends Aged {
  readonly type: "alert";
  readonly robot: string;
  readonly name: string;
  /** The id is the same at both ends, and across restarts of either. */
  readonly id: string;
  readonly data: unknown;
  /** When it was raised, by this host's wall clock, in ISO 8601. */
  readonly raisedAt: string;
  /** Present if the alert reached an earlier run of the receiver, and nobody has acknowledged it. */
  readonly restored?: true;
}

export interface AcknowledgedEvent {
  readonly type: "acknowledged";
  readonly robot: string;
  /** The alert's id. */
  readonly id: string;
}

export interface TelemetryEvent extends Aged {
  readonly type: "telemetry";
  readonly robot: string;
  readonly name: string;
  readonly value: unknown;
}

/** Something that happened on the robot, perhaps long before it could be reported. */
export interface PastEvent extends Aged {
  readonly robot: string;
  /** When it happened, on the host's monotonic clock. */
  readonly atMs: number;
  /** It happened within this time of `atMs`. Its order relative to other events in that interval is unknown. */
  readonly uncertaintyMs: number;
}

/** A stall or its end, a name never seen, a dropout, a change of low-bandwidth mode, or dropped backfill. */
export type FindingEvent = Finding & PastEvent;

/** A sample that was held back. It is never the current value. */
export interface BackfillEvent extends PastEvent {
  readonly type: "backfill";
  readonly name: string;
  readonly value: unknown;
}

/** This reader fell so far behind that `count` alerts are no longer kept. */
export interface MissedAlertsEvent {
  readonly type: "missed_alerts";
  readonly robot: string;
  readonly count: number;
}

/** `count` other events are no longer kept, here or on the robot. */
export interface MissedEventsEvent {
  readonly type: "missed_events";
  readonly robot: string;
  readonly of: "outcome" | "request" | "miss" | "message" | "notice" | "backfill";
  readonly count: number;
}

/** Two or more robots are running with one key, or no longer are. */
export interface ClashEvent {
  readonly type: "clash";
  readonly robot: string;
  readonly active: boolean;
  /** As `HOST:PORT`, with the robot that is shown first. */
  readonly addresses: readonly string[];
}

/** The robot's key was revoked. No more of its events follow, unless it gets a key again. */
export interface RevokedEvent {
  readonly type: "revoked";
  readonly robot: string;
}

export interface StreamStatus extends Omit<StreamState, "camera">, PictureStatus {
  readonly camera: StatusEvent["camera"];
}

/** Its `camera`, `picture` and ages are those of the first stream. */
export interface StatusEvent extends PictureStatus, Pick<Aged, "monotonicMs"> {
  readonly type: "status";
  /** `null` while a lone key is "waiting" for its first robot. */
  readonly robot: string | null;
  readonly link: "waiting" | "up" | "lost";
  /** The camera's state as the robot reports it. It is "unknown" unless the link is up. */
  readonly camera: "unknown" | "none" | "live" | "stalled";
  /** Whether the robot is in low-bandwidth mode; `null` unless the link is up. */
  readonly lowBandwidth: boolean | null;
  /** The stop that holds for this robot. */
  readonly stop: Pick<OperatorStopEvent, "id" | "confirmed" | "vehicle"> | null;
  /** The robot's deadmen that are tripped, as it last reported. */
  readonly failsafes: readonly Omit<FailsafeEvent, "type">[];
  /** Why a stop or an alert cannot be stored here, for as long as that lasts. */
  readonly stateError: string | null;
  /** The `HOST:PORT` from which handshakes with an unknown key are arriving. It is `null` while the link is up. */
  readonly stranger: string | null;
  /** The robot's wire version, if it differs from ours. It is `null` while the link is up. */
  readonly otherVersion: number | null;
  /** Why the link was closed, while it is lost for that reason. `null` for an outage. */
  readonly closeReason: CloseReason | null;
  /** Two or more robots are running with this one's key. */
  readonly clash: boolean;
  /**
   * Present while the receiver has a new key and an old one for this robot. It is "old" until the robot has changed over,
   * and "retired" while the link is down and handshakes with the old key are being refused.
   */
  readonly robotKey?: "old" | "new" | "retired";
  /** The rate, in full-size strips a second. This and the next three are `null` unless the link is up. */
  readonly rung: number | null;
  readonly roundTripMs: number | null;
  readonly queueDelayMs: number | null;
  /** From 0 to 1. */
  readonly loss: number | null;
  /** It is empty until the robot has first described its paths. */
  readonly paths: readonly PathStatus[];
  readonly ignoredDatagrams: number;
  /** The default stream comes first. */
  readonly streams: readonly StreamStatus[];
}

/** Later versions add types, so ignore those that you do not know. */
export type LinkEvent =
  | ReceiverEvents[Exclude<
      keyof ReceiverEvents,
      "command" | "controls" | "picture" | "encoded" | "topic" | "advertised" | "warning"
    >][0]
  | MissedAlertsEvent
  | MissedAuditEvent;

/** The whole composite, in the source's own format. A part that has never arrived is black. */
export interface Picture extends Frame, PictureFormat, PictureAge, Pick<Aged, "monotonicMs"> {
  readonly robot: string;
  readonly stream: string;
  /** A running total of the stream's coded bytes, which may start again from 0. A replay has none. */
  readonly receivedBytes?: number;
  /** The pixels are `gray16le` distances in millimetres, and 0 is "no reading". */
  readonly depth: boolean;
  /** This and `frameId` are those of the newest frame that is shown, or `null` if it had none or they were lost. */
  readonly stamp: Stamp | null;
  readonly frameId: string | null;
  /** How much older than the stamped frame the picture's oldest part is. It is left out if all is from that frame. */
  readonly stampLeadMs?: number;
}

/** A frame of an H.264 stream as the robot sent it. From any keyframe on, these frames decode without a fault. */
export interface EncodedEvent
  extends EncodedFrame,
    Size,
    Aged,
    Pick<Picture, "robot" | "stream" | "stamp" | "frameId"> {
  /** The format of the stream's pictures. The H.264 itself is always YUV. */
  readonly pixelFormat: Picture["pixelFormat"];
  /** It starts with its SPS and PPS, and decodes alone. */
  readonly keyframe: boolean;
}

type FindingEvents = { [Event in FindingEvent as Event["type"]]: [Event] };

export interface ReceiverEvents extends FindingEvents {
  alert: [AlertEvent];
  acknowledged: [AcknowledgedEvent];
  /** A deadman of the robot has tripped. */
  failsafe: [OperatorFailsafeEvent];
  telemetry: [TelemetryEvent];
  backfill: [BackfillEvent];
  /** Emitted for each command, whether it comes from this program, a socket's client or the console. */
  command: [OperatorCommandEvent];
  /** What became of a command, a release or a message. */
  outcome: [OutcomeEvent];
  refusal: [RefusalEvent];
  /** Emitted when a robot's controls have changed. `commands` has them too. */
  controls: [ControlsEvent];
  /** Emitted when a stop is given, and again when the robot confirms it. */
  stop: [OperatorStopEvent];
  release: [OperatorReleaseEvent];
  request: [RequestEvent];
  miss: [MissEvent];
  message: [OperatorMessageEvent];
  /** The robot could not keep some of its misses or notices. */
  missed_events: [MissedEventsEvent];
  /** Somebody signed in, took control, stopped a robot or the like, at the console or through the socket. */
  audit: [AuditEvent];
  clash: [ClashEvent];
  revoked: [RevokedEvent];
  /** Emitted four times a second for each robot. */
  status: [StatusEvent];
  /** Emitted whenever the picture of any stream changes. */
  picture: [Picture];
  /** Emitted for each frame of an H.264 stream, before it is decoded. */
  encoded: [EncodedEvent];
  /** Emitted for each value that arrives because of a subscription. A listener does not subscribe. */
  topic: [OperatorTopicValue];
  advertised: [OperatorAdvertisedEvent];
  warning: [Warning];
}
