// What the server sends to the page, besides pictures. The page compiles against this file, so it uses nothing of Node.
// The two ship together, so none of this is a public interface.
//
// Two clocks appear. `hostMs` and `madeAtMs` are on the server's, which the page tracks by pings. Every other time is
// on the backend's, which a replay can pause.

import type { Control } from "@emberlink/config";
import type { CloseReason, VehicleState } from "@emberlink/protocol";
import type { User } from "./access/user.js";
import type { TransferUpdate } from "./files/transfer-messages.js";

export type { Control };

/** When something was made. A time, unlike an age, stays true however long its message waits. */
export interface Dated {
  readonly atMs: number;
  /** A lower bound on the true time. */
  readonly earliestMs: number;
}

export interface StreamRow {
  readonly name: string;
  readonly weight: number;
  readonly paused: boolean;
  readonly camera: "unknown" | "none" | "live" | "stalled";
  readonly limit: "link" | "cpu" | "camera" | null;
  readonly delivery: "all" | "keyframes" | "fallback" | null;
  /** The capture time of the picture's oldest part, or `null` until every part has arrived. */
  readonly captured: Dated | null;
  /** As "80x60 ember", or `null` while the receiver has no picture of it. */
  readonly format: string | null;
}

/** As in the status. */
export interface PathRow {
  readonly name: string;
  readonly backup: boolean;
  readonly state: "active" | "idle" | "down";
  readonly rateKbps: number | null;
  readonly roundTripMs: number | null;
  readonly loss: number | null;
  readonly sentBytes: number;
  readonly receivedBytes: number;
}

export interface StopRow {
  readonly id: string;
  readonly confirmed: boolean;
  /** The autopilot's response to the stop, on a robot that has one. */
  readonly vehicle?: VehicleState;
}

export interface RobotRow {
  /** Empty while a receiver with a single key waits for its first robot. */
  readonly name: string;
  readonly link: "waiting" | "up" | "lost";
  /** Set while `link` is "lost" because one end closed it, and not because of an outage. */
  readonly closeReason: CloseReason | null;
  readonly lowBandwidth: boolean;
  readonly clash: boolean;
  readonly stop: StopRow | null;
  /** Why the receiver cannot store this robot's stop or alerts. */
  readonly stateError: string | null;
  /** The `HOST:PORT` from which handshakes come with a key that the receiver does not have. It may be any robot, or none. */
  readonly unknownKeyFrom: string | null;
  /** The wire version of this robot's handshakes, if it is not the receiver's. */
  readonly otherVersion: number | null;
  /** Handshakes come with the key that this robot has changed over from. */
  readonly oldKeyRefused: boolean;
  readonly rung: number | null;
  readonly roundTripMs: number | null;
  readonly queueDelayMs: number | null;
  readonly loss: number | null;
  /** Empty for a robot with the default path. */
  readonly paths: readonly PathRow[];
  readonly streams: readonly StreamRow[];
  /** What can be fetched from it. A robot that shares files also gives photos. */
  readonly transfers: "none" | "photos" | "files";
  /**
   * `null` unless the robot declares a `drive` command. `stream` names the picture whose age limits it, or is `null`
   * for the first.
   */
  readonly drive: { readonly stream: string | null } | null;
}

/** What another receiver last told of a robot. The figures are approximate. */
export interface RemoteStatus
  extends Pick<RobotRow, "link" | "stop" | "clash" | "lowBandwidth" | "roundTripMs" | "loss">,
    Pick<StreamRow, "camera"> {
  readonly picture: "none" | "fresh" | "stale";
  /** Its receiver cannot store its stop or alerts. */
  readonly stateFault: boolean;
}

/** A robot at another receiver. It is as old as that receiver's `asOfMs`. */
export interface RemoteRow {
  readonly name: string;
  readonly receiver: string;
  readonly status: RemoteStatus | null;
  /** A stop holds for it, though its status may not show one yet. */
  readonly stopGiven: boolean;
}

export interface ReceiverRow {
  readonly name: string;
  /** An http:// or https:// address with no query or fragment. */
  readonly consoleUrl: string | null;
  /** A lower bound on the time at which its rows were true, or `null` if it has not been heard. */
  readonly asOfMs: number | null;
}

export interface ClusterUpdate {
  /** This receiver's name. */
  readonly name: string;
  /** Whether it has a connection to the broker. */
  readonly connected: boolean;
  /** If false, other receivers' robots may be missing. */
  readonly robotsCurrent: boolean;
  /** If false, other receivers' alerts may be missing. */
  readonly alertsCurrent: boolean;
  /** From this age, a receiver's rows are shown as old. */
  readonly oldAfterMs: number;
  /** The other receivers. */
  readonly receivers: readonly ReceiverRow[];
  readonly robots: Changes<RemoteRow>;
  /** The number of robots that are past the console's limit, and have no row. */
  readonly unlisted: number;
}

/** The alerts of a group that have the same data. Its times are those of the newest. */
export interface AlertEntry extends Dated {
  readonly data: unknown;
  /** On the receiver's wall clock, in ISO 8601. `null` for alerts that were missed. */
  readonly raisedAt: string | null;
  readonly count: number;
  /** The number of the first of them to arrive, which identifies the entry while it repeats. */
  readonly first: number;
  /** The number of the last. An acknowledgement names it, and so clears none that came later. */
  readonly last: number;
  readonly firstAtMs: number;
  /** The key of its newest snapshot. */
  readonly snapshot: string | null;
}

/** The alerts of one name that nobody has acknowledged. */
export interface AlertRow {
  readonly robot: string;
  /** `null` for the group that holds a robot's missed alerts, and its names past the limit. */
  readonly name: string | null;
  /** Newest first. Past their limit, the older ones follow as these are acknowledged. */
  readonly entries: readonly AlertEntry[];
  /** The number of all its alerts, including those that are not in `entries`. */
  readonly count: number;
  /** Higher for the group whose last alert arrived later. */
  readonly serial: number;
}

/** A picture that the robot sent with an alert. Its times are those of the alert. */
export interface SnapshotRow extends Dated {
  readonly robot: string;
  readonly width: number;
  readonly height: number;
  /** A byte a pixel, in base64. */
  readonly tones: string;
}

export interface ValueRow extends Dated {
  readonly name: string;
  readonly value: unknown;
  /** The robot has said that it stopped updating. */
  readonly stalled: boolean;
  /** The robot has restarted, and has not sent this name since. */
  readonly earlierRun?: true;
  /** From this age it is shown as old, even if no stall has been reported. */
  readonly staleAfterMs: number;
}

/** The newest value of a topic that is crossing. */
export interface TopicRow extends Dated {
  readonly name: string;
  /** It is the encoding for a topic that names no schema. */
  readonly schemaName: string;
  readonly bytes: number;
  /** The robot has said that it stopped updating. */
  readonly stalled: boolean;
}

/** What one use of a control sends. A button sends `null`. */
export type ControlValue = boolean | number | string | null;

export interface ControlUse {
  readonly value: ControlValue;
  /** As the page gave it, which knows its own use by this. */
  readonly madeAtMs: number;
  readonly atMs: number;
  readonly state: "sent" | "delivered" | "failed";
}

/** One of the robot's own controls. Its state is the telemetry value that `control.state` names. */
export interface ControlRow {
  readonly name: string;
  /** Its place in the robot's settings. */
  readonly order: number;
  readonly control: Control;
  readonly stream: string | null;
  readonly duringStop: boolean;
  /** The last use at this console, by anyone. */
  readonly use: ControlUse | null;
  /** Why a command had no effect. `earlier` says that it was a press before the last. */
  readonly problem: { readonly text: string; readonly atMs: number; readonly earlier: boolean } | null;
}

export interface TimelineRow {
  readonly lane: "link" | "path" | "stall" | "miss" | "low_bandwidth" | "stop";
  readonly atMs: number;
  /** `null` while it lasts. */
  readonly untilMs: number | null;
  readonly title: string;
  readonly detail: string;
}

/** One second of a plot. A later point for the same second takes its place. */
export interface PointRow {
  /** A telemetry name, or `null` for the link's own figures. */
  readonly name: string | null;
  readonly second: number;
  /** By field, which is empty for a value that is a bare number. Each stream's age is under `pictureAgeMs.NAME`. */
  readonly numbers: readonly (readonly [field: string, value: number])[];
  readonly backfill: boolean;
}

/** Why the server has ended this viewer's newest gesture for the command `name`. */
export interface GestureFault {
  readonly name: string;
  readonly gesture: number;
  readonly text: string;
}

export interface LeaseRow {
  readonly robot: string;
  readonly holder: "you" | "other";
  /** The holder's name. */
  readonly user: string;
  /** For the holder, the oldest request for control. For anyone else, their own. */
  readonly request: { readonly number: number; readonly user: string } | null;
  readonly faults: readonly GestureFault[];
  /** The pads that may still be moving, because their halt has not arrived and nothing else halts them. */
  readonly unhalted: readonly string[];
}

/** A user who has the robot on a page. */
export interface WatcherRow extends Pick<User, "name" | "role"> {
  readonly pages: number;
}

export interface Changes<Row> {
  readonly rows: readonly (readonly [key: string, row: Row])[];
  /** Every remaining key. It is present only if a row may have been removed. */
  readonly keys?: readonly string[];
}

export interface RobotDetail {
  readonly robot: string;
  /** If true, this replaces all earlier detail. */
  readonly whole: boolean;
  readonly values: Changes<ValueRow>;
  readonly topics: Changes<TopicRow>;
  readonly controls: Changes<ControlRow>;
  readonly timeline: Changes<TimelineRow>;
  readonly points: readonly PointRow[];
}

export interface Update {
  readonly type: "update";
  readonly time: { readonly hostMs: number; readonly backendMs: number; readonly rate: number };
  /** When this number changes, all pictures that were sent before are invalid. */
  readonly epoch: number;
  readonly modeState: unknown;
  readonly leases: readonly LeaseRow[];
  /** It is present only if it has changed. */
  readonly watchers?: readonly WatcherRow[];
  readonly robots: Changes<RobotRow>;
  readonly alerts: Changes<AlertRow>;
  readonly snapshots: Changes<SnapshotRow>;
  readonly detail: RobotDetail | null;
  /** There is none without a broker. */
  readonly cluster?: ClusterUpdate | undefined;
}

export interface Hello {
  readonly type: "hello";
  readonly mode: "live" | "replay" | "demo";
  readonly readOnly: boolean;
  /** `named` is false for the single token. */
  readonly user: Pick<User, "name" | "role"> & { readonly named: boolean };
  /** Identifies this run of the server. */
  readonly run: string;
  readonly buildId: string;
  readonly historyMs: number;
}

export type ServerMessage =
  | Hello
  | Update
  | TransferUpdate
  | { readonly type: "pong"; readonly sentAtMs: number; readonly hostMs: number }
  /** The stop has been handed to the link, or else a `refusal` follows. */
  | { readonly type: "stop_taken"; readonly robot: string | null }
  | { readonly type: "refusal"; readonly message: string };
