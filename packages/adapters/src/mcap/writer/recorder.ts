import type { EventEmitter } from "node:events";
import { reasonOf } from "@emberlink/config";
import {
  Clock,
  deferReceipt,
  type EncodedEvent,
  type OperatorTopicValue,
  type Picture,
  type Receiver,
} from "@emberlink/link";
import { loadSharp } from "@emberlink/media";
import { MAX_TOPIC_BYTES, type Warn, type Warning } from "@emberlink/protocol";
import { isViewerAction } from "../../audit/index.js";
import { followTopics } from "../../topics/index.js";
import { EVENT_SHAPES } from "../event-shapes.js";
import type { RecordedEvent, Timed } from "../format.js";
import { ImageEncoder } from "./image-encoder.js";
import { PictureQueue } from "./picture-queue.js";
import { RecordingEncoder } from "./recording-encoder.js";
import { createStore, type Store } from "./store.js";
import { VideoIntake } from "./video-intake.js";
import { WriteQueue } from "./write-queue.js";

/** A crash can lose this much of the run. A shorter interval means more chunks to index. */
const FLUSH_MS = 1000;
/** Laying out more at once would keep the link waiting. */
const FLUSH_BYTES = 1 << 20;
/** Once this much is unwritten, that kind is dropped. Pictures are dropped first, and alerts and audit events last. */
const MAX_UNWRITTEN_BYTES = {
  picture: 4 << 20,
  bulk: 8 << 20,
  other: 12 << 20,
  viewer: 14 << 20,
  last: 16 << 20,
} as const;
/** Topics' values are counted apart, so that a large one cannot take the room of alerts. They are dropped with pictures too. */
const MAX_UNWRITTEN_TOPIC_BYTES = 4 * MAX_TOPIC_BYTES;
const BULK: ReadonlySet<RecordedEvent["type"]> = new Set(["status", "telemetry", "backfill", "request", "message"]);
/** How long a stuck disk can delay the end. */
const CLOSE_WAIT_MS = 5000;
const WARN_AGAIN_MS = 60_000;
/** With neither an event nor a flush for this long, the process was not running. */
const MIN_DROPOUT_MS = 1.5 * FLUSH_MS;
/**
 * A start may still fail within this time. A file with only "waiting" statuses is removed, so it cannot block a retry.
 */
const STARTING_MS = 5000;

/** Makes the file, and throws an `EmberlinkError` if it cannot. Nothing is recorded before `follow`. */
export async function createRecorder(path: string): Promise<Recorder> {
  // Loading it takes long enough to delay the link. If it fails, the first picture says so.
  await loadSharp().catch(() => {});
  return new Recorder(await createStore(path, new Date()));
}

/** Records all that a receiver shows. It never blocks the receiver, and reports failures as the receiver's warnings. */
export class Recorder {
  readonly path: string;
  readonly #store: Store;
  readonly #clock = new Clock();
  readonly #startMs = this.#clock.now();
  readonly #encoder = new RecordingEncoder(new Date());
  readonly #images = new ImageEncoder();
  readonly #queue: WriteQueue;
  readonly #intake = new PictureQueue(
    (picture) => this.#addPicture(picture),
    () => this.#skipped.pictures++,
  );
  readonly #warnedAtMs = new Map<"disk" | "pictures" | "topics", number>();
  #video: VideoIntake | undefined;
  #skipped: { pictures: number; topics: number; events: number; audit?: number } = {
    pictures: 0,
    topics: 0,
    events: 0,
  };
  #warn: Warn = () => {};
  #unfollow = (): void => {};
  #empty = true;
  #awakeAtMs = 0;
  #failure: string | undefined;
  #closing: Promise<string | undefined> | undefined;

  constructor(store: Store) {
    this.path = store.path;
    this.#store = store;
    this.#queue = new WriteQueue(store, (error) => this.#noteWrite(error));
  }

  /** False from a write that fails until all that waited is written. */
  get running(): boolean {
    return this.#failure === undefined;
  }

  follow(receiver: Receiver): void {
    this.#awakeAtMs = this.#nowMs;
    // These are shown, but were emitted by an earlier run. They alone do not make the file worth keeping.
    for (const alert of receiver.openAlerts()) this.#encoder.addEvent(alert, this.#nowMs);
    const listeners = new Map<string, (value: never) => void>();
    for (const type of Object.keys(EVENT_SHAPES)) listeners.set(type, (event: RecordedEvent) => this.#addEvent(event));
    listeners.set("warning", (warning: Warning) => this.#addEvent({ type: "warning", ...warning }));
    listeners.set("picture", (value: Picture) => {
      if (value.codec !== "h264") this.#intake.offer({ atMs: this.#nowMs, value });
    });
    this.#video = new VideoIntake(receiver, this.#encoder);
    listeners.set("encoded", (frame: EncodedEvent) => this.#addVideoFrame(frame));
    listeners.delete("topic");
    const unfollowTopics = followTopics(receiver, (event) =>
      event.type === "topic" ? this.#addTopicValue(event) : this.#addEvent(event),
    );
    const emitter = receiver as EventEmitter;
    for (const [type, listener] of listeners) emitter.on(type, listener as () => void);
    const timer = setInterval(() => this.#flush(), FLUSH_MS);
    this.#warn = (warning) => receiver.emit("warning", warning);
    this.#unfollow = (): void => {
      clearInterval(timer);
      unfollowTopics();
      for (const [type, listener] of listeners) emitter.off(type, listener as () => void);
    };
  }

  /** Returns the reason if the file is not complete. One that holds nothing, as after a failed start, is removed. */
  close(): Promise<string | undefined> {
    this.#closing ??= new Promise((resolve) => {
      const timer = setTimeout(resolve, CLOSE_WAIT_MS, "the disk does not answer");
      this.#finish()
        .then(() => resolve(this.#failure))
        .catch((error: unknown) => resolve(this.#failure ?? reasonOf(error)))
        .finally(() => clearTimeout(timer));
    });
    return this.#closing;
  }

  get #nowMs(): number {
    return this.#clock.now() - this.#startMs;
  }

  async #finish(): Promise<void> {
    this.#unfollow();
    await this.#intake.drain();
    this.#noteSkipped();
    // A write that is failing now must not be the last try.
    await this.#queue.settled;
    if (!this.#empty) this.#queue.add(this.#encoder.end());
    await this.#queue.settled;
    await (this.#empty ? this.#store.discard() : this.#store.close());
  }

  #noteAwake(): void {
    const nowMs = this.#nowMs;
    const durationMs = Math.round(nowMs - this.#awakeAtMs);
    this.#awakeAtMs = nowMs;
    if (durationMs >= MIN_DROPOUT_MS)
      this.#encoder.addEvent({ type: "receiver_dropout", durationMs, ageMs: durationMs }, nowMs);
  }

  #addEvent(event: RecordedEvent): void {
    this.#noteAwake();
    this.#empty &&= event.type === "status" && event.link === "waiting" && this.#nowMs < STARTING_MS;
    const [settleReceipt, skippedBefore] = [deferReceipt(event), this.#skipped.events];
    try {
      if (this.#hasRoom(kindOf(event))) this.#encoder.addEvent(event, this.#nowMs);
      else this.#skipped.events += 1;
    } catch (error) {
      // JSON can be read at a depth of nesting at which it cannot be written.
      if (!(error instanceof RangeError)) throw error;
      this.#skipped.events += 1;
    }
    const skipped = this.#skipped.events > skippedBefore;
    if (skipped && event.type === "audit") this.#skipped.audit = (this.#skipped.audit ?? 0) + 1;
    settleReceipt(this.running && !skipped);
    if (this.#encoder.heldBytes >= FLUSH_BYTES) this.#flush();
  }

  async #addPicture({ atMs, value }: Timed<Picture>): Promise<void> {
    this.#empty = false;
    const { data, receivedBytes, ...ages } = value;
    const added =
      this.#hasRoom("picture") &&
      (await this.#images.encode(value).then(
        (file) =>
          file !== "skipped" &&
          !this.#video!.supersedes({ atMs, value }) &&
          this.#encoder.addPicture(ages, file === "unchanged" ? undefined : file, atMs),
        (error: unknown) =>
          this.#warnOf("pictures", `pictures are left out of ${this.path}: ${reasonOf(error)}; reinstall Emberlink`),
      ));
    if (!added) this.#skipped.pictures += 1;
    if (this.#encoder.heldBytes >= FLUSH_BYTES) this.#flush();
  }

  #addVideoFrame(frame: EncodedEvent): void {
    this.#noteAwake();
    this.#empty = false;
    this.#images.forget(frame);
    if (!this.#video!.offer({ atMs: this.#nowMs, value: frame }, this.#hasRoom("picture"))) this.#skipped.pictures += 1;
    if (this.#encoder.heldBytes >= FLUSH_BYTES) this.#flush();
  }

  #addTopicValue(value: OperatorTopicValue): void {
    this.#noteAwake();
    this.#empty = false;
    const hasRoom = this.#hasRoom("picture", value.data.length);
    const added = hasRoom && this.#encoder.addTopicValue(value, this.#nowMs);
    if (!added) this.#skipped.topics += 1;
    if (!added && hasRoom) this.#warnOf("topics", `${this.path} can describe no more topics, so new ones are left out`);
    if (this.#encoder.heldBytes + this.#encoder.heldTopicBytes >= FLUSH_BYTES) this.#flush();
  }

  #hasRoom(kind: keyof typeof MAX_UNWRITTEN_BYTES, topicBytes = 0): boolean {
    const unwritten = this.#queue.pendingBytes + this.#encoder.heldBytes;
    const ofTopics = this.#queue.pendingTopicBytes + this.#encoder.heldTopicBytes + topicBytes;
    if (unwritten < MAX_UNWRITTEN_BYTES[kind] && ofTopics <= MAX_UNWRITTEN_TOPIC_BYTES) return true;
    const cause = this.running ? `the disk does not keep up with ${this.path}` : `${this.path} still cannot be written`;
    this.#warnOf("disk", `${cause}, so some of the run is left out, pictures first`);
    return false;
  }

  #flush(): void {
    this.#noteAwake();
    // A count for each second of a long failure would use up the room that is kept for alerts.
    if (this.#queue.pendingBytes < MAX_UNWRITTEN_BYTES.bulk) this.#noteSkipped();
    this.#queue.add(this.#encoder.flush(), this.#encoder.flushTopics());
  }

  #noteSkipped(): void {
    if (Object.values(this.#skipped).every((count) => count === 0)) return;
    this.#encoder.addEvent({ type: "skipped", ...this.#skipped }, this.#nowMs);
    this.#skipped = { pictures: 0, topics: 0, events: 0 };
  }

  #warnOf(cause: "disk" | "pictures" | "topics", message: string): undefined {
    if (this.#nowMs - (this.#warnedAtMs.get(cause) ?? Number.NEGATIVE_INFINITY) < WARN_AGAIN_MS) return;
    this.#warnedAtMs.set(cause, this.#nowMs);
    this.#warn({ code: "recording", message });
  }

  #noteWrite(error: unknown): void {
    const [before, reason] = [this.#failure, error === undefined ? undefined : reasonOf(error)];
    this.#failure = reason;
    if (reason === before || this.#closing) return;
    const message =
      reason === undefined
        ? `recording to ${this.path} again`
        : `RECORDING STOPPED: cannot write ${this.path}: ${reason}; the link goes on, what was written still reads, and writing is tried again each second`;
    this.#warn({ code: "recording", message });
  }
}

function kindOf(event: RecordedEvent): keyof typeof MAX_UNWRITTEN_BYTES {
  if (event.type === "audit") return isViewerAction(event) ? "viewer" : "last";
  return event.type === "alert" ? "last" : BULK.has(event.type) ? "bulk" : "other";
}
