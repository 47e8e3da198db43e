import type { Channel, Peer, RecordHandlers } from "../../connection/channel.js";
import { ReplayWindow } from "../../crypto/replay-window.js";
import { EmberlinkError } from "../../error.js";
import type { Bond } from "../../path/bond.js";
import type { OutgoingPacket } from "../../path/outgoing-packet.js";
import type { Pacer, TrafficClass } from "../../path/pacer.js";
import { type Outbox, PRIORITY } from "../../scheduler/outbox.js";
import { NEVER } from "../../time.js";
import { DATAGRAM_OVERHEAD_BYTES, MIN_DATAGRAM_BYTES } from "../../wire/constants.js";
import { type ByteStream, StreamBuffers } from "./byte-stream.js";
import { type FileBodies, type FileRecord, SHARE_FEATURE } from "./records.js";

export const MAX_TRANSFERS = 16;
/** This leaves room for streams that one end has closed, and whose reset is still on its way. */
const MAX_HELD_STREAMS = 4 * MAX_TRANSFERS;
/**
 * Whatever comes next waits for the datagram that is on the air, and a shorter one spends more on headers. `shared`
 * holds beside pixels or commands. Without those, the operator must still be ready for a stop.
 */
const MAX_AIRTIME_MS = { shared: 15, operator: 25, robot: Number.POSITIVE_INFINITY } as const;
/**
 * Beside pixels or commands, this much is left idle for each spare byte that files take, so that no queue builds. The
 * operator leaves more, because its controller tries a higher rate as soon as half of the rung is used.
 */
const SLACK = { robot: 0.5, operator: 2.5 } as const;

/**
 * Carries byte streams in the lowest class: in what all other traffic leaves, and in a small guaranteed share. The
 * operator opens them and the robot accepts them. With no stream it sends nothing.
 */
export class FilesChannel implements Channel {
  /** Called with each stream that the other end opens. It must not call the endpoint. Without it they are reset. */
  onStream: ((stream: ByteStream) => void) | undefined;
  /** Whether the robot shares a folder. Set it at the robot before it connects, and the handshake tells the operator. */
  sharesFolder = false;
  readonly outboxes = [
    this.#outbox(PRIORITY.backfill, (pacer) => pacer.filesAtMs()),
    this.#outbox(PRIORITY.data, (pacer) => pacer.filesOverdueAtMs()),
  ];
  readonly handlers: RecordHandlers<FileBodies> = {
    first_bytes: ({ stream: number, madeAt, bytes }, { date }, nowMs) => {
      const stream = this.#findOrAccept(number, nowMs);
      if (stream) stream.peerMade ??= date(madeAt);
      stream?.handleBytes(0, bytes);
    },
    bytes: ({ stream, offset, bytes }, _packet, nowMs) => this.#findOrAccept(stream, nowMs)?.handleBytes(offset, bytes),
    credit: ({ stream, limit }) => this.#find(stream)?.handleCredit(limit),
    reset: ({ stream }) => {
      // Data that the reset has overtaken must not open the stream.
      this.#accepted.admit(stream);
      this.#find(stream)?.end();
    },
  };
  readonly #end: "robot" | "operator";
  /** The least recently served comes first. */
  #streams: StreamBuffers[] = [];
  #accepted = new ReplayWindow();
  #nextNumber = 0;

  constructor(end: "robot" | "operator") {
    this.#end = end;
  }

  get feature(): number {
    return this.sharesFolder ? SHARE_FEATURE : 0;
  }

  /** Throws an `EmberlinkError` if too many are open. */
  open(nowMs: number): ByteStream {
    if (this.#streams.filter(({ closed }) => !closed).length >= MAX_TRANSFERS)
      throw new EmberlinkError(
        "buffer_full",
        `the limit of ${MAX_TRANSFERS} transfers with one robot has been reached`,
      );
    return this.#add(this.#nextNumber++, nowMs);
  }

  handleConnect({ features }: Peer): void {
    if (this.#end === "operator") this.sharesFolder = (features & SHARE_FEATURE) !== 0;
    this.close();
    this.#accepted = new ReplayWindow();
    this.#nextNumber = 0;
  }

  close(): void {
    for (const stream of this.#streams.splice(0)) stream.end();
  }

  #outbox(priority: Outbox["priority"], allowedAtMs: (pacer: Pacer) => number): Outbox {
    return {
      priority,
      readyAtMs: ({ pacer }) => (this.#streams.some(({ ready }) => ready) ? allowedAtMs(pacer) : NEVER),
      fill: (packet, bond, nowMs) => this.#fill(packet, bond, nowMs),
    };
  }

  #fill(packet: OutgoingPacket<FileRecord>, { pacer }: Bond, nowMs: number): TrafficClass {
    const index = this.#streams.findIndex(({ ready }) => ready);
    const [stream] = this.#streams.splice(index, 1);
    this.#streams.push(stream!);
    const airtimeMs = pacer.hasPixels ? MAX_AIRTIME_MS.shared : MAX_AIRTIME_MS[this.#end];
    const wireBytes = Math.max(MIN_DATAGRAM_BYTES, Math.floor(airtimeMs * pacer.pace.line));
    stream!.fill(packet, Math.min(packet.freeBytes, wireBytes - DATAGRAM_OVERHEAD_BYTES));
    if (pacer.hasPixels) pacer.leaveSpare(SLACK[this.#end] * (packet.bytes + DATAGRAM_OVERHEAD_BYTES), nowMs);
    return "files";
  }

  #find(number: number): StreamBuffers | undefined {
    return this.#streams.find((stream) => stream.number === number && !stream.ended);
  }

  #findOrAccept(number: number, nowMs: number): StreamBuffers | undefined {
    const known = this.#find(number);
    if (known || this.#end === "operator" || !this.#accepted.admit(number)) return known;
    const stream = this.#add(number, nowMs);
    if (this.onStream) this.onStream(stream);
    else stream.close();
    return stream;
  }

  /** At the cap, a stream that is closed is evicted first, or else the one that was served longest ago. */
  #add(number: number, nowMs: number): StreamBuffers {
    this.#streams = this.#streams.filter(({ ended }) => !ended);
    if (this.#streams.length >= MAX_HELD_STREAMS)
      (this.#streams.find(({ closed }) => closed) ?? this.#streams[0]!).end();
    const stream = new StreamBuffers(number, nowMs);
    this.#streams.push(stream);
    return stream;
  }
}
