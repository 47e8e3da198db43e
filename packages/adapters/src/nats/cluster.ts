// What a console needs to know of the receivers that share a broker. Ages are as of the call.

import type { EventEmitter } from "node:events";
import type { AcknowledgedEvent, AlertEvent, StatusEvent } from "@emberlink/link";

/** What the other receivers are told of a robot. */
export interface RobotSummary
  extends Pick<StatusEvent, "link" | "camera" | "stop" | "clash" | "pictureAgeMaxMs" | "roundTripMs" | "loss"> {
  readonly lowBandwidth: boolean;
  /** Its receiver cannot store its stop or alerts. */
  readonly stateFault: boolean;
}

export interface PeerReceiver {
  readonly name: string;
  /** An http:// or https:// address with no token, or `null` if it has no console or has not been heard. */
  readonly consoleUrl: string | null;
  /** An upper bound on the age of all that is known from it, or `null` if it has not been heard in this run. */
  readonly ageMaxMs: number | null;
}

export interface RemoteRobot {
  /** The name of the receiver that has it, or that had it last. */
  readonly receiver: string;
  /** It is as old as that receiver's `ageMaxMs`, and `null` if the receiver has told nothing of it in this run. */
  readonly summary: RobotSummary | null;
  /** A stop holds for it as far as this receiver knows, though the summary may not show one yet. */
  readonly stopGiven: boolean;
}

/** An alert from the stream, and the receiver that published it. */
export type SharedAlert = AlertEvent & { readonly receiver: string };

/** The open alerts of all receivers, including this one. Each robot's id is emitted at most once while it is open. */
export interface ClusterAlerts extends EventEmitter<{ alert: [SharedAlert]; acknowledged: [AcknowledgedEvent] }> {
  /** Whether the stream is being followed. Otherwise other receivers' alerts may be missing. */
  readonly current: boolean;
  /** Oldest first. */
  open(): SharedAlert[];
  /** Acknowledges an alert wherever it is open, at once or when the broker is back. Returns whether it was open. */
  acknowledge(robot: string, id: string): boolean;
}

export interface Cluster {
  /** This receiver's name. */
  readonly name: string;
  readonly connected: boolean;
  /** Whether the list of robots is being followed. Otherwise the robots of a receiver that is not heard may be missing. */
  readonly robotsCurrent: boolean;
  readonly alerts: ClusterAlerts;
  /** The other receivers that have robots or have been heard lately. */
  receivers(): PeerReceiver[];
  /**
   * The robots that are at other receivers, by name. One that has a key here too is among them, unless its link is up
   * here or it was here last.
   */
  remoteRobots(): Map<string, RemoteRobot>;
  /**
   * Stops a robot wherever it is, or with `null` every robot of every receiver, and returns the stop's id. The stop is
   * kept until the broker has it.
   */
  stop(robot: string | null): string;
  /** Tells the other receivers where this one's console is. */
  announceConsole(url: string): void;
}

/** Beyond this age, what is known from another receiver is shown as old. It leaves a page time to say so within 2 s. */
export const PEER_OLD_MS = 1500;
