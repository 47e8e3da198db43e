// What a recording holds. Files of every version that was ever released must go on opening.

import type { ControlsEvent, LinkEvent, OperatorCommandEvent, Picture } from "@emberlink/link";
import type { Warning } from "@emberlink/protocol";
import type { TopicArrival, TopicEnded } from "../topics/index.js";

/**
 * The version rises only when an older reader would misread a file. New types and fields need no new version. In
 * version 1, every picture has an image of its full size. Before version 3, there are no robots' topics. Before
 * version 4, there is no H.264.
 */
export const FORMAT_VERSION = 4;
/**
 * Channels from this id up hold robots' topics, in chunks of their own. Their bytes may look like anything, an alert
 * included, so the reader never parses them.
 */
export const FIRST_TOPIC_CHANNEL = 0xc000;
/** The library in the MCAP header, and the name of the metadata record that follows it. */
export const MAKER = "emberlink";

/** This much is left out of the file at this point, because the disk or the processor did not keep up. */
export interface SkippedEvent {
  readonly type: "skipped";
  readonly pictures: number;
  /** The values of topics. */
  readonly topics: number;
  readonly events: number;
  /** How many of the `events` were audit events, if any. */
  readonly audit?: number;
}

/** The receiver did not run, as under SIGSTOP or in a laptop's sleep, so it showed nothing new. */
export interface ReceiverDropoutEvent {
  readonly type: "receiver_dropout";
  readonly durationMs: number;
  /** The time since the dropout began. */
  readonly ageMs: number;
}

export type WarningEvent = Warning & { readonly type: "warning" };
export type RecordedEvent =
  | LinkEvent
  | OperatorCommandEvent
  | ControlsEvent
  | WarningEvent
  | SkippedEvent
  | ReceiverDropoutEvent
  | TopicArrival
  | TopicEnded;

/** All that is recorded of a picture but its pixels. */
export type PictureAges = Omit<Picture, "data" | "receivedBytes">;

export type PackedAges = PictureAges & {
  /** With it, the one strip stands for strips of that height, which all have the picture's age. */
  readonly stripHeight?: number;
  /** Only a frame of H.264 has it. Its video message follows, in place of an image. */
  readonly keyframe?: boolean;
};

export interface PictureFile {
  readonly format: "png" | "jpeg";
  readonly bytes: Uint8Array;
  /** A JPEG for other tools to show in place of a 16-bit picture. It is written, and never read back. */
  readonly display?: Uint8Array;
}

/** Where a frame of H.264 is: the index of its chunk among its stream's, and the number of its `ages` message. */
export interface FramePlace {
  readonly chunk: number;
  readonly sequence: number;
}

/** A frame of H.264, and the keyframe from which every frame up to it is in the file. */
export interface VideoSpan {
  readonly keyframe: FramePlace;
  readonly frame: FramePlace;
}

export type StoredPicture = { readonly ages: PictureAges } & (
  | {
      /** The picture's own image, or else the last that its stream has. */
      readonly file: PictureFile;
    }
  | { readonly video: VideoSpan }
);

/** `atMs` counts from the recording's start, and is the moment at which the ages in `value` held. */
export interface Timed<Value> {
  readonly atMs: number;
  readonly value: Value;
}

export function robotOf(event: RecordedEvent): string | undefined {
  return ("robot" in event ? event.robot : undefined) ?? undefined;
}
