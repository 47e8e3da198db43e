import { IP_UDP_BYTES } from "./wire/constants.js";
import type { RecordSize, WireRecord } from "./wire/packet.js";

/** These are label values of a metric, so none is ever renamed. */
export type TrafficKind =
  "picture" | "alert" | "telemetry" | "backfill" | "command" | "message" | "control" | "overhead";

/** Every other record keeps the link itself running, and counts as "control". */
const KINDS: Partial<Record<WireRecord["type"], TrafficKind>> = {
  strip: "picture",
  slice: "picture",
  alert: "alert",
  restored_alert: "alert",
  alerts_stored: "alert",
  sample: "telemetry",
  retained: "telemetry",
  backfill: "backfill",
  command: "command",
  verdicts: "command",
  inquiry: "command",
  stop: "command",
  release: "command",
  latch: "command",
  withdrawal: "command",
  failsafe: "command",
  mavlink_up: "telemetry",
  mavlink_down: "command",
  mavlink_verdicts: "command",
  piece: "message",
};

/** The bytes of one direction, by what they carried. The kinds add up to what an IPv4 network carried. */
export class TrafficMeter {
  readonly bytes: Record<TrafficKind, number> = {
    picture: 0,
    alert: 0,
    telemetry: 0,
    backfill: 0,
    command: 0,
    message: 0,
    control: 0,
    overhead: 0,
  };

  countPacket(datagramBytes: number, records: readonly RecordSize[]): void {
    this.bytes.overhead += IP_UDP_BYTES + datagramBytes;
    for (const { type, bodyBytes } of records) {
      this.bytes[KINDS[type] ?? "control"] += bodyBytes;
      this.bytes.overhead -= bodyBytes;
    }
  }

  countHandshake(datagramBytes: number): void {
    this.bytes.overhead += IP_UDP_BYTES;
    this.bytes.control += datagramBytes;
  }
}

/** Of one end, across all its connections. What was refused is not counted. */
export interface Traffic {
  readonly sent: TrafficMeter;
  readonly received: TrafficMeter;
}

export function noTraffic(): Traffic {
  return { sent: new TrafficMeter(), received: new TrafficMeter() };
}
