// The released options of the two ends. The schemas in `config` check them.

import type { RobotKeys, SenderRules } from "@emberlink/link";
import type { ChosenCodec, EncoderEntry, ThermalUnits } from "@emberlink/media";
import type { StreamChange } from "@emberlink/protocol";

export interface SenderOptions extends SenderRules, CameraOptions {
  /** The receiver as `HOST:PORT`, or up to 8 to fail over among, as a list or with commas. Give this or `relay`. */
  readonly to?: string | readonly string[];
  /** A relay at which to meet the receiver, as `HOST:PORT`. */
  readonly relay?: string;
  /** From `readKey`. */
  readonly key: Uint8Array;
  /** What the receiver calls this robot. The default is the host's name. */
  readonly name?: string;
  /** The codec of each stream that names none of its own. The default is `ember`. */
  readonly codec?: ChosenCodec;
  /** What encodes for the codec `h264`: `x264`, which is the default, a built-in entry, or a name in `encoders`. */
  readonly encoder?: string;
  /** More GStreamer encoders, by name. */
  readonly encoders?: Readonly<Record<string, EncoderEntry>>;
  readonly ladder?: "classic" | "wide";
  /** Turns the controller off and keeps to this many strips a second. For experiments. */
  readonly rung?: number;
  /** The network interfaces to bond, each a path. By default there is one path, which follows the system's routes. */
  readonly interfaces?: readonly (string | InterfaceOptions)[];
  /** Metered interfaces, which carry pixels only while no other path serves. */
  readonly backupInterfaces?: readonly (string | InterfaceOptions)[];
  /** The most that either end sends on each path that has no cap of its own. */
  readonly maxKbps?: number;
  /** The largest IP packet to send, if that is under 1,280 bytes. Each path finds a lower limit by itself. */
  readonly mtu?: number;
  /** The streams by name. The first is the default stream. An unlisted stream starts with its first frame. */
  readonly streams?: Readonly<Record<string, StreamOptions>> | ReadonlyMap<string, StreamOptions>;
  /** A folder whose files the operator may list and fetch. */
  readonly share?: string | false;
  /** A folder in which the operator may put files. It is made if it is missing. */
  readonly inbox?: string | false;
  /** Where the stop and pending alerts are kept, or `false` for nowhere. The default is the user's state folder. */
  readonly stateDir?: string | false;
  /** A file that also holds the stop, for as long as there is one. */
  readonly stopFile?: string;
  /** Where to listen for the autopilot or its router, as `udp:HOST:PORT`. */
  readonly mavlink?: string;
  /** What a stop tells the autopilot to do. The default is "hold". */
  readonly mavlinkStop?: "hold" | "land" | "return" | "none";
}

export interface InterfaceOptions {
  /** As `ip link` shows it. The interface need not exist yet. */
  readonly name: string;
  /** The most that either end sends by it. */
  readonly maxKbps?: number;
  /** Each receiver's `HOST:PORT` on this interface's network. This path then goes straight there, and not by a relay. */
  readonly to?: string | readonly string[];
}

/** If `streams` is also given, these options describe its first stream. */
interface CameraOptions {
  /** Raises a `hot-spot` alert for a pixel above this: `"50C"`, `"122F"`, `"323K"` or counts. */
  readonly alertAbove?: string | number;
  /** What 16-bit values mean. The default is counts, unless the source names its units. */
  readonly thermalUnits?: ThermalUnits;
  /** The camera's own delay, which is added to every frame's age. */
  readonly sourceLatencyMs?: number;
  /** The frames are `gray16le` distances in millimetres, and 0 is "no reading". They have a codec of their own. */
  readonly depth?: boolean;
}

/** A stream has a weight of 1 and runs, unless told otherwise. One that starts paused waits to be asked for. */
export interface StreamOptions extends CameraOptions, StreamChange {
  readonly codec?: ChosenCodec;
  readonly encoder?: string;
}

export interface ReceiverOptions {
  /** As `HOST:PORT`. Port 0 takes a free one. Give this, `relay` or both. */
  readonly listen?: string;
  /** A relay at which to meet robots, as `HOST:PORT`. */
  readonly relay?: string;
  /** From `readKey`, for one robot that names itself. Give this or `keys`. */
  readonly key?: Uint8Array;
  /** From `readKeys`, for a fleet. */
  readonly keys?: RobotKeys;
  /** Where stops and open alerts are kept, or `false` for nowhere. The default is the user's state folder. */
  readonly stateDir?: string | false;
  /** A file that also holds the stops, for as long as there are any. */
  readonly stopFile?: string;
  /** The ground station, as `udp:HOST:PORT`. */
  readonly mavlink?: string;
  /** The robot that the ground station is for. A fleet must name one. */
  readonly mavlinkRobot?: string;
}
