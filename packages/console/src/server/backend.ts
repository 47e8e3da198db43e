// The interface between the console's server and the origin of what it shows: a live receiver or a recording.

import type { Cluster } from "@emberlink/adapters/nats/cluster";
import type { TopicArrival, TopicEnded } from "@emberlink/adapters/topics";
import type { AuditEntry, filesOf, LinkEvent, Picture, Receiver } from "@emberlink/link";

/** Another run of the robot has connected. It comes before that run's status and telemetry. */
interface RobotRestarted {
  readonly type: "restarted";
  readonly robot: string;
}

export type BackendEvent = LinkEvent | TopicArrival | TopicEnded | RobotRestarted;

/** Every `monotonicMs` that is passed in is on the backend's clock, and may lie in its past. */
export interface BackendListener {
  /** A robot is shown from its first `status` until it is `revoked`. */
  event(event: BackendEvent): void;
  /** Replaces the last picture of its robot and stream. Its bytes must not change afterwards. */
  picture(picture: Picture): void;
  /** Forgets everything, as before a seek. */
  reset(): void;
}

/** The methods of a `Receiver` that act on a robot. */
export type BackendControls = Pick<Receiver, "commands" | "command" | "stop" | "release" | "acknowledge" | "setStream">;

export type BackendFiles = Pick<ReturnType<typeof filesOf>, "listFiles" | "streamFile" | "snapshot" | "sharesFolder">;

export interface ConsoleBackend {
  /** Reads the clock by which everything ages. Its rate is 1 when live, and 0 for a replay, whose clock moves in steps. */
  time(): { readonly nowMs: number; readonly rate: number };
  /** Called once. Passes every event and picture to `listener` until `signal` aborts. */
  follow(listener: BackendListener, signal: AbortSignal): void;
  /** Without them the console is read-only. */
  readonly controls?: BackendControls;
  /** Without them the page offers no photos and no files. */
  readonly files?: BackendFiles;
  /** The receivers that share a broker with this one. */
  readonly cluster?: Cluster | undefined;
  /** Records what a user did. */
  audit?(entry: AuditEntry): void;
}

/** What a replay or the demo adds to the console. The page has a panel for each. */
export interface ConsoleMode {
  readonly name: "replay" | "demo";
  /**
   * Returns small JSON for the panel of a viewer that shows `robot` in full, or none. It is called for each update,
   * which is four times a second or more, and after each action.
   */
  state(robot?: string): unknown;
  /** Takes what the panel sent, which is unchecked JSON. The message of an `EmberlinkError` is shown to that viewer. */
  act(action: unknown): void | Promise<void>;
}
