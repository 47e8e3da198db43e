import { IP_UDP_BYTES } from "./constants.js";
import type { TrafficKind } from "./format.js";
import type { RecordSize } from "./packet.js";

/** Counts the bytes of one direction by what they carried. The counts add up to what an IPv4 network carried. */
export class TrafficMeter {
  readonly bytes: Record<TrafficKind | "overhead", number> = {
    picture: 0,
    alert: 0,
    telemetry: 0,
    backfill: 0,
    command: 0,
    message: 0,
    topic: 0,
    control: 0,
    overhead: 0,
  };

  countPacket(datagramBytes: number, records: readonly RecordSize[]): void {
    this.bytes.overhead += IP_UDP_BYTES + datagramBytes;
    for (const { traffic = "control", bodyBytes } of records) {
      this.bytes[traffic] += bodyBytes;
      this.bytes.overhead -= bodyBytes;
    }
  }

  countHandshake(datagramBytes: number): void {
    this.bytes.overhead += IP_UDP_BYTES;
    this.bytes.control += datagramBytes;
  }
}

/** The traffic of one end, over all its connections. Refused datagrams are not counted. */
export class TrafficMeters {
  readonly sent = new TrafficMeter();
  readonly received = new TrafficMeter();
}
