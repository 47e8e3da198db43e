import type { ByteStream } from "@emberlink/protocol";
import type { Trial } from "./trial.js";

const CHUNK_BYTES = 16_384;
const POLL_MS = 10;
/** A prime, so that a piece in the wrong place shows. */
const PERIOD = 251;
const PATTERN = Uint8Array.from({ length: CHUNK_BYTES + PERIOD }, (_, i) => i % PERIOD);

/** A file that crosses a trial's link on a byte stream, with a disk at each end that takes no time. */
export class FileFlow {
  receivedBytes = 0;
  /** Every byte so far was the right one. */
  intact = true;
  /** While set, the receiving end reads nothing. */
  readerPaused = false;
  sentBytes = 0;
  readonly streams: { readonly operator: ByteStream; robot?: ByteStream };

  constructor({ sim, robot, operator }: Trial, direction: "get" | "put", sizeBytes: number = Number.POSITIVE_INFINITY) {
    this.streams = { operator: operator.act(({ channels }, nowMs) => channels.files.open(nowMs)) };
    robot.endpoint.channels.files.onStream = (stream) => {
      this.streams.robot = stream;
    };
    if (direction === "get") operator.act(() => this.streams.operator.write(Uint8Array.of(0)));
    sim.scheduler.every(POLL_MS, () => {
      robot.act(() =>
        direction === "get" ? this.#write(this.streams.robot, sizeBytes) : this.#read(this.streams.robot),
      );
      operator.act(() =>
        direction === "get" ? this.#read(this.streams.operator) : this.#write(this.streams.operator, sizeBytes),
      );
    });
  }

  #write(stream: ByteStream | undefined, sizeBytes: number): void {
    while (stream?.writable && !stream.closed && this.sentBytes < sizeBytes) {
      const [start, length] = [this.sentBytes % PERIOD, Math.min(CHUNK_BYTES, sizeBytes - this.sentBytes)];
      stream.write(PATTERN.subarray(start, start + length));
      this.sentBytes += length;
    }
  }

  #read(stream: ByteStream | undefined): void {
    if (this.readerPaused) return;
    for (let bytes = stream?.read(); bytes; bytes = stream?.read()) {
      const start = this.receivedBytes % PERIOD;
      this.intact &&= Buffer.compare(bytes, PATTERN.subarray(start, start + bytes.length)) === 0;
      this.receivedBytes += bytes.length;
    }
  }
}
