import {
  PictureReader,
  type RecordedEvent,
  type RecordedStream,
  type Recording,
  type Timed,
} from "@emberlink/adapters/mcap";
import type { Picture, StatusEvent } from "@emberlink/link";
import { EventReplayer } from "../replay/event-replayer.js";
import type { BackendEvent } from "../server/backend.js";
import type { Dated } from "../server/messages.js";
import { captured } from "../server/state/dated.js";
import { conditionOf, isStale, LIVE, shortfallOf, WAITING } from "../web/condition.js";

/** The statuses and the recorded pictures can disagree for this long, as a picture turns fresh or stale. */
const RECORDER_LAG_MS = 500;

/** What the console showed of a stream at one moment. */
export interface Shown {
  readonly atMs: number;
  /** It is the same object for as long as its pixels are. Its ages held at its own `monotonicMs`. */
  readonly picture: Picture | undefined;
  readonly thermal: boolean;
  /** What was wrong, in a few words of the console's own. It never has a user's text. */
  readonly fault: string | undefined;
  /** How a copied stream fell short of its camera. */
  readonly caution: string | undefined;
}

/** Follows one stream through a recording, on the recording's clock. Its owner must call `close`. */
export class StreamView {
  readonly #recording: Recording;
  readonly #stream: RecordedStream;
  readonly #pictures: PictureReader;
  readonly #replayer: EventReplayer;
  readonly #events: Iterator<Timed<RecordedEvent>, void>;
  #next: Timed<RecordedEvent> | undefined;
  #picture: Picture | undefined;
  #shownAtMs: number | undefined;
  #status: StatusEvent | undefined;
  /** While the statuses say that the operator's picture is fresh: its capture time, and since when they have said so. */
  #fresh: (Dated & { readonly fromMs: number }) | undefined;
  #hasThermalRange = false;

  /** `warn` is called at most once, if some H.264 cannot be shown. */
  constructor(recording: Recording, stream: RecordedStream, warn: (message: string) => void) {
    this.#recording = recording;
    this.#stream = stream;
    this.#pictures = new PictureReader(recording, warn);
    const listener = {
      reset: () => this.#reset(),
      event: (event: BackendEvent) => this.#handleEvent(event),
      picture: (picture: Picture) => {
        this.#picture = picture;
      },
    };
    this.#replayer = new EventReplayer(listener, [], () => {});
    this.#events = recording.events();
    this.#next = this.#events.next().value ?? undefined;
  }

  /** Make one call at a time, each with a later time. */
  async at(atMs: number): Promise<Shown> {
    for (; this.#next && this.#next.atMs <= atMs; this.#next = this.#events.next().value ?? undefined)
      this.#replayer.show(this.#next);
    const found = await this.#pictures.pictureAt(this.#stream, atMs, this.#shownAtMs);
    if (found) this.#shownAtMs = found.shownAtMs;
    if (found?.picture) this.#replayer.showPicture(found.picture, atMs);

    const picture = this.#picture;
    const { pixelFormat, depth } = picture ?? {};
    const thermal = pixelFormat === "gray" ? this.#hasThermalRange : pixelFormat === "gray16le" && !depth;
    return { atMs, picture, thermal, fault: this.#faultAt(atMs), caution: shortfallOf(this.#row)?.title };
  }

  close(): Promise<void> {
    return this.#pictures.close();
  }

  get #row(): StatusEvent["streams"][number] | undefined {
    return this.#status?.streams.find(({ name }) => name === this.#stream.stream);
  }

  #reset(): void {
    this.#picture = this.#status = this.#fresh = undefined;
  }

  #handleEvent(event: BackendEvent): void {
    const { robot, stream } = this.#stream;
    if (event.type === "revoked" && event.robot === robot) this.#reset();
    if (event.type === "telemetry" && event.robot === robot) {
      const isFirst = this.#status?.streams[0]?.name === stream;
      this.#hasThermalRange ||= event.name === (isFirst ? "thermal" : `thermal.${stream}`);
    }
    // A receiver with a single key has no name for its robot until that connects.
    if (event.type !== "status" || (event.robot ?? robot) !== robot) return;
    this.#status = event;
    const row = this.#row;
    if (row && !row.picture) this.#picture = undefined;
    const made = row && captured(event.monotonicMs, row.pictureAgeMs, row.pictureAgeMaxMs);
    const fromMs = this.#fresh && !isStale(this.#fresh, event.monotonicMs) ? this.#fresh.fromMs : event.monotonicMs;
    this.#fresh = made && !isStale(made, event.monotonicMs) ? { ...made, fromMs } : undefined;
  }

  #faultAt(atMs: number): string | undefined {
    const [next, picture, status] = [this.#next, this.#picture, this.#status];
    // A pause is the first thing that the receiver records when it runs again.
    if (next?.value.type === "receiver_dropout" && atMs >= next.atMs - next.value.durationMs) return "Receiver paused";
    const made = picture ? captured(picture.monotonicMs, picture.pictureAgeMs, picture.pictureAgeMaxMs) : null;
    if ((!made || isStale(made, atMs)) && this.#lacksPicturesAt(atMs)) return "Not recorded";
    if (!status) return picture ? undefined : WAITING.title;
    const link = {
      ...status,
      unknownKeyFrom: status.stranger,
      oldKeyRefused: status.robotKey === "retired",
      lowBandwidth: status.lowBandwidth === true,
    };
    const condition = conditionOf(undefined, link, this.#row, made, atMs);
    return condition === LIVE ? undefined : condition.title;
  }

  /** Whether the operator may have had a fresh picture that the file has lost, which is no fault of the link. */
  #lacksPicturesAt(atMs: number): boolean {
    const fresh = this.#fresh;
    if (fresh && atMs - fresh.fromMs > RECORDER_LAG_MS && !isStale(fresh, atMs + RECORDER_LAG_MS)) return true;
    return this.#recording.damage.some(
      ({ part, fromMs = 0, toMs }) => part === "data" && atMs >= fromMs && atMs <= (toMs ?? atMs),
    );
  }
}
