import type { Announce, Channel, Peer, RecordHandlers } from "../../connection/channel.js";
import { EmberlinkError } from "../../error.js";
import type { Bond } from "../../path/bond.js";
import type { OutgoingPacket } from "../../path/outgoing-packet.js";
import type { Pacer, TrafficClass } from "../../path/pacer.js";
import { ASSUMED_PERIOD_MS } from "../../path/send-window.js";
import { type Outbox, PRIORITY } from "../../scheduler/outbox.js";
import { LONG_AGO, NEVER, soonest } from "../../time.js";
import { DATAGRAM_OVERHEAD_BYTES, DEFAULT_WEIGHT, MAX_STREAMS } from "../../wire/constants.js";
import { checkName } from "../../wire/limits.js";
import { readExpectNotice } from "../monitoring/findings.js";
import type { TopicMonitor } from "../monitoring/topic-monitor.js";
import { CameraMonitor } from "./camera-monitor.js";
import { AwaitedDecodes } from "./decode-feedback.js";
import { LayoutSlots } from "./layout-slots.js";
import type { Encoded, StripLayout } from "./packetizer.js";
import type { PixelRecord } from "./pixel-records.js";
import { PixelShare } from "./pixel-shares.js";
import type { FrameHeader } from "./stamps/records.js";
import { type EncodeRequest, StreamOutbox } from "./stream-outbox.js";
import { roundWeight, type StreamBodies, type StreamRecord, type StreamState } from "./stream-records.js";

/** The wait after a codec's failure doubles between these. Each try may start a thread, and announces a layout. */
const CODEC_RETRY_MS = { first: 250, most: 4000 } as const;

/** What is left out stays as it is. */
export interface StreamChange {
  /** The stream's share of the pixels' budget, relative to the other streams' weights. */
  readonly weight?: number | undefined;
  readonly paused?: boolean | undefined;
}

export type StreamEncodeRequest<Frame> = EncodeRequest<Frame> & { readonly stream: string };

export interface VideoOutboxSetup<Frame> {
  readonly pacer: Pacer;
  readonly topics: Pick<TopicMonitor, "lowBandwidth" | "stalls">;
  readonly announce: Announce<StreamRecord>;
  /** Asks the driver to encode. It answers with `finishEncode` or `failEncode`, at once or later. */
  requestEncode(request: StreamEncodeRequest<Frame>): void;
}

interface Stream<Frame> {
  readonly number: number;
  readonly name: string;
  readonly outbox: StreamOutbox<Frame>;
  readonly camera: CameraMonitor;
  readonly share: PixelShare;
  /** It has not always been paused. */
  hasRun: boolean;
  /** The virtual time at which its last packet finished: bytes sent, divided by its weight. */
  virtualFinish: number;
  /** The state that was last announced on this connection, as JSON. */
  announced: string | undefined;
  /** It is set from a failure of the stream's codec until its next success. */
  codecRetry: { readonly atMs: number; readonly waitMs: number } | undefined;
}

/**
 * The robot's end of video: its streams, their layout slots, and their shares of the pixels' budget. Streams take turns
 * by start-time fair queueing (Goyal, Vin and Cheng, SIGCOMM 1996).
 */
export class VideoOutbox<Frame> implements Channel, Outbox {
  readonly priority = PRIORITY.pixels;
  readonly outboxes = [this];
  readonly handlers: RecordHandlers<StreamBodies> = {
    // An overtaken record may not cover a packet that a later report has acknowledged.
    decoded: (record, { newest }) => newest && this.#decodes.handle(record),
  };
  readonly #setup: VideoOutboxSetup<Frame>;
  /** The index is the stream's number. */
  readonly #streams: Stream<Frame>[] = [];
  /** It is `undefined` until the first connection. */
  #slots: LayoutSlots | undefined;
  #decodes = new AwaitedDecodes();
  /** The virtual start time of the last packet. An idle stream starts from here, and so saves up no credit. */
  #virtualTime = 0;

  constructor(setup: VideoOutboxSetup<Frame>, configured: ReadonlyMap<string, StreamChange>, nowMs: number) {
    this.#setup = setup;
    for (const [name, settings] of configured) this.#add(name, settings, nowMs);
  }

  /** The operator has the newest frame of each stream that is not paused. */
  get delivered(): boolean {
    return this.#streams.every(({ outbox }) => outbox.delivered);
  }

  /** The operator has those frames at their sharpest. */
  get settled(): boolean {
    return this.#streams.every(({ outbox }) => outbox.settled);
  }

  get hasStreams(): boolean {
    return this.#streams.length > 0;
  }

  get hasPixels(): boolean {
    return this.#streams.some(({ outbox }) => outbox.running);
  }

  /** The least time that a frame of any running stream has on the link. */
  get frameMs(): number {
    const leastMs = soonest(this.#streams, ({ outbox, camera }) =>
      outbox.running ? outbox.frameMs(camera.periodMs) : NEVER,
    );
    return leastMs === NEVER ? ASSUMED_PERIOD_MS : leastMs;
  }

  states(nowMs: number): StreamState[] {
    return this.#streams.map((stream) => stateOf(stream, nowMs));
  }

  /** Adds the stream unless it is there. Throws an `EmberlinkError` if it is refused. */
  open(name: string, nowMs: number): void {
    if (this.#find(name)) return;
    // A robot's only camera needs no configuring.
    if (this.#streams.length > 0) this.#checkMayStart(name);
    this.#add(name, {}, nowMs);
  }

  /** There is a camera, so it counts as stalled if no frame comes soon. */
  expect(name: string, nowMs: number): void {
    this.open(name, nowMs);
    this.#find(name)!.camera.expect(nowMs);
    this.#setup.topics.stalls.expect({ kind: "camera", name }, nowMs);
  }

  /** If the notice is the operator's list of an earlier run's topics, they are expected of this run too. */
  handleNotice(notice: unknown, nowMs: number): void {
    for (const { kind, name } of readExpectNotice(notice)) {
      if (kind === "telemetry") this.#setup.topics.stalls.expectEarlier(name, nowMs);
      else if (this.#find(name)) this.expect(name, nowMs);
    }
  }

  offer(
    name: string,
    frame: Frame,
    layout: StripLayout,
    capturedAtMs: number,
    nowMs: number,
    header?: FrameHeader,
  ): void {
    this.open(name, nowMs);
    const { camera, outbox } = this.#find(name)!;
    camera.noteFrame(nowMs);
    this.#setup.topics.stalls.note({ kind: "camera", name }, capturedAtMs, nowMs);
    if (!outbox.offer(frame, layout, capturedAtMs, nowMs, header)) return;
    this.#announceLayouts();
    this.divide(nowMs);
  }

  /** Throws an `EmberlinkError`, and changes nothing, if it is refused. */
  change(name: string, { weight, paused }: StreamChange, nowMs: number): void {
    const stream = this.#find(name);
    if (!stream) {
      const known = this.#streams.map((each) => JSON.stringify(each.name)).join(", ") || "none";
      throw new EmberlinkError("unknown_stream", `the robot has no stream ${JSON.stringify(name)}; it has ${known}`);
    }
    if (paused === false && !stream.hasRun) this.#checkMayStart(name);
    if (weight !== undefined) stream.share.weight = roundWeight(weight);
    if (paused !== undefined) stream.outbox.setPaused(paused);
    stream.hasRun ||= paused === false;
    this.announceStates(nowMs);
  }

  /** On a new connection the operator's decoders start with no state. */
  handleConnect(_peer: Peer, nowMs: number): void {
    this.#slots = new LayoutSlots();
    this.#decodes = new AwaitedDecodes();
    for (const stream of this.#streams) {
      stream.outbox.restart();
      stream.announced = undefined;
    }
    this.#announceLayouts();
    this.announceStates(nowMs);
  }

  handleResume(): void {
    for (const { outbox } of this.#streams) if (!outbox.delivered) outbox.resume();
  }

  /** Call this when the pacer's rate or a stream's settings may have changed, and at least after each report. */
  divide(nowMs: number): void {
    const shares = this.#streams.filter(({ outbox }) => outbox.running).map(({ share }) => share);
    PixelShare.divide(shares, nowMs);
  }

  clearDebt(maxBytes: number, nowMs: number): void {
    for (const { share } of this.#streams) share.clearDebt(maxBytes, nowMs);
  }

  /** Announces the state of each stream that has changed. */
  announceStates(nowMs: number): void {
    for (const stream of this.#slots ? this.#streams : []) {
      const state = stateOf(stream, nowMs);
      const json = JSON.stringify(state);
      if (json === stream.announced) continue;
      stream.announced = json;
      this.#setup.announce(`stream ${stream.number}`, { type: "stream", stream: stream.number, ...state });
    }
  }

  readyAtMs({ pacer }: Bond, nowMs: number): number {
    const backlogs = this.#streams.flatMap(({ outbox }) => outbox.backlog ?? []);
    const count = backlogs.reduce((sum, backlog) => sum + backlog.count, 0);
    const fragmentsAtMs = soonest(backlogs, ({ wireBytes }) => pacer.lineFreeAtMs({ count, wireBytes }));
    return Math.min(
      fragmentsAtMs,
      soonest(this.#streams, (stream) => encodeAtMs(stream, nowMs)),
    );
  }

  /** Encoding goes first. It takes no airtime, and a stream cannot compete for the link until it has encoded. */
  fill(packet: OutgoingPacket<PixelRecord>, bond: Bond, nowMs: number): TrafficClass {
    while (packet.empty && this.readyAtMs(bond, nowMs) <= nowMs) {
      const stream = this.#nextStream((each) => encodeAtMs(each, nowMs) <= nowMs);
      if (stream) {
        const { name, outbox, share, camera } = stream;
        this.#setup.requestEncode({
          stream: name,
          ...outbox.startEncode(share.budget(nowMs), camera.periodMs, bond, nowMs),
        });
        break;
      }
      this.#addFragments(packet, nowMs);
    }
    return "pixels";
  }

  finishEncode(name: string, encoded: Encoded, nowMs: number): void {
    const stream = this.#find(name)!;
    if (!encoded.more) stream.codecRetry = undefined;
    stream.outbox.finishEncode(encoded, nowMs);
  }

  /** Replaces `finishEncode`. The stream counts as stalled, and after a wait starts over with no reference. */
  failEncode(name: string, nowMs: number): void {
    const stream = this.#find(name)!;
    const waitMs = Math.min(CODEC_RETRY_MS.most, 2 * (stream.codecRetry?.waitMs ?? CODEC_RETRY_MS.first / 2));
    stream.codecRetry = { atMs: nowMs + waitMs, waitMs };
    // After the restart the encoding belongs to an old layout, so finishing it sends nothing.
    stream.outbox.restart();
    stream.outbox.finishEncode({ payloads: [] }, nowMs);
    this.#announceLayouts();
  }

  /** Adds one stream's fragments to an empty packet, unless they are stale. Some stream must have fragments ready. */
  #addFragments(packet: OutgoingPacket<PixelRecord>, nowMs: number): void {
    const stream = this.#nextStream(({ outbox }) => outbox.backlog !== undefined)!;
    stream.outbox.fill(packet, this.#decodes, nowMs);
    if (packet.empty) return;
    const wireBytes = packet.bytes + DATAGRAM_OVERHEAD_BYTES;
    stream.share.spend(wireBytes, nowMs);
    this.#virtualTime = Math.max(this.#virtualTime, stream.virtualFinish);
    stream.virtualFinish = this.#virtualTime + wireBytes / stream.share.weight;
  }

  #find(name: string): Stream<Frame> | undefined {
    return this.#streams.find((stream) => stream.name === name);
  }

  #nextStream(ready: (stream: Stream<Frame>) => boolean): Stream<Frame> | undefined {
    return this.#streams.filter(ready).sort((a, b) => a.virtualFinish - b.virtualFinish)[0];
  }

  #checkMayStart(name: string): void {
    if (!this.#setup.topics.lowBandwidth) return;
    throw new EmberlinkError(
      "low_bandwidth",
      `the stream ${JSON.stringify(name)} has not run before, and no new one starts while low-bandwidth mode lasts`,
    );
  }

  #add(name: string, { weight = DEFAULT_WEIGHT, paused = false }: StreamChange, nowMs: number): void {
    checkName(name, "a stream");
    if (this.#streams.length === MAX_STREAMS)
      throw new EmberlinkError("too_many_names", `the limit of ${MAX_STREAMS} streams has been reached`);
    const outbox = new StreamOutbox<Frame>(this.#streams.length);
    outbox.setPaused(paused);
    this.#streams.push({
      number: this.#streams.length,
      name,
      outbox,
      camera: new CameraMonitor(),
      share: new PixelShare(this.#setup.pacer, roundWeight(weight), nowMs),
      hasRun: !paused,
      virtualFinish: 0,
      announced: undefined,
      codecRetry: undefined,
    });
  }

  /** A stream that finds no slot free sends nothing until the arrival of a layout has freed one. */
  #announceLayouts(): void {
    const slots = this.#slots;
    for (const { number: stream, name, outbox } of slots ? this.#streams : []) {
      const description = outbox.unannounced;
      const slot = description && slots!.take(stream);
      if (!description || slot === undefined) continue;
      outbox.assignSlot(slot);
      this.#setup.announce(`layout ${stream}`, { type: "layout", slot, stream, name, description }, () => {
        slots!.confirm(slot);
        this.#announceLayouts();
      });
    }
  }
}

function stateOf({ name, share, outbox, camera, codecRetry }: Stream<unknown>, nowMs: number): StreamState {
  const { paused } = outbox;
  const state = camera.state(nowMs);
  const limit = paused ? null : state === "stalled" ? "camera" : outbox.limit;
  return { name, weight: share.weight, paused, camera: codecRetry ? "stalled" : state, limit };
}

function encodeAtMs({ outbox, share, camera, codecRetry }: Stream<unknown>, nowMs: number): number {
  return Math.max(outbox.encodeAtMs(share.budget(nowMs), camera.periodMs), codecRetry?.atMs ?? LONG_AGO);
}
