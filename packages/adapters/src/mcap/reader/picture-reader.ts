import type { Picture } from "@emberlink/link";
import { type Ffmpeg, findFfmpeg } from "@emberlink/media";
import { RecentMap } from "@emberlink/protocol";
import type { Timed, VideoSpan } from "../format.js";
import { decodePicture } from "../picture-file.js";
import type { RecordedStream } from "./contents.js";
import type { Recording } from "./recording.js";
import { VideoCursor } from "./video-cursor.js";

/** Each has an ffmpeg. A stream that loses its own decodes from a keyframe again. */
const MAX_CURSORS = 64;
/** This is below `MAX_CURSORS`, so that none is evicted while it decodes. */
const STREAMS_AT_ONCE = 16;

export interface NewPicture {
  readonly stream: RecordedStream;
  /** When the receiver had the stream's newest picture. */
  readonly shownAtMs: number;
  /** That picture, or an earlier one if it does not decode, or none. */
  readonly picture: Timed<Picture> | undefined;
}

/** Decodes a recording's pictures, whether they are images or H.264. Its owner must call `close`. */
export class PictureReader {
  readonly #recording: Recording;
  readonly #warn: (message: string) => void;
  readonly #cursors = new RecentMap<RecordedStream, VideoCursor>(MAX_CURSORS, (cursor) => void cursor.close());
  #ffmpeg: Promise<Ffmpeg | undefined> | undefined;
  #warned = false;
  #closed = false;

  /** `warn` is called at most once, if some H.264 cannot be shown. */
  constructor(recording: Recording, warn: (message: string) => void) {
    this.#recording = recording;
    this.#warn = warn;
  }

  /** Make one call at a time. Returns each stream's picture at `atMs`, if that is newer than its `shownAtMs` in `since`. */
  async picturesAt(atMs: number, since?: ReadonlyMap<RecordedStream, number>): Promise<NewPicture[]> {
    const { streams } = this.#recording;
    const found: (NewPicture | undefined)[] = [];
    for (let first = 0; first < streams.length && !this.#closed; first += STREAMS_AT_ONCE) {
      const batch = streams.slice(first, first + STREAMS_AT_ONCE);
      found.push(...(await Promise.all(batch.map((stream) => this.pictureAt(stream, atMs, since?.get(stream))))));
    }
    return found.filter((picture) => picture !== undefined);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#cursors.values().map((cursor) => cursor.close()));
  }

  /** As `picturesAt`, for one stream. */
  async pictureAt(stream: RecordedStream, atMs: number, sinceMs = -1): Promise<NewPicture | undefined> {
    const stored = this.#recording.pictureAt(stream, atMs, sinceMs);
    if (!stored) return undefined;
    const { atMs: shownAtMs, value } = stored;
    if ("video" in value) return { stream, shownAtMs, picture: await this.#readVideo(stream, value.video, sinceMs) };
    const frame = await decodePicture(value.file, value.ages);
    return { stream, shownAtMs, picture: frame && { atMs: shownAtMs, value: { ...value.ages, ...frame } } };
  }

  async #readVideo(stream: RecordedStream, span: VideoSpan, sinceMs: number): Promise<Timed<Picture> | undefined> {
    this.#ffmpeg ??= findFfmpeg().catch(({ message }: Error) => this.#warnOnce(`${message} The rest is played.`));
    const ffmpeg = await this.#ffmpeg;
    if (!ffmpeg || this.#closed) return undefined;
    const onError = ({ message }: Error): undefined =>
      this.#warnOnce(`${message}. The last good picture stays until the next keyframe.`);
    const cursor = this.#cursors.touch(stream, () => new VideoCursor(this.#recording, stream, ffmpeg, onError));
    return cursor.moveTo(span, sinceMs);
  }

  #warnOnce(message: string): undefined {
    if (!this.#warned) this.#warn(message);
    this.#warned = true;
  }
}
