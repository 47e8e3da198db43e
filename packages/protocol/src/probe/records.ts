import { CAMERA_STATES } from "../channels/video/stream-records.js";
import { PATH_MEASUREMENTS } from "../path/path-status.js";
import * as field from "../wire/fields.js";
import { format, type RecordOf } from "../wire/format.js";
import { RecordTable } from "../wire/record-table.js";

const LINK = field.oneOf(["waiting", "lost", "up"] as const, () => "lost" as const);

/** What the robot has reported. The numbers are 0 until it has. */
const FIGURES = field.struct({
  rung: PATH_MEASUREMENTS.rung,
  roundTripMs: PATH_MEASUREMENTS.roundTripMs,
  loss: PATH_MEASUREMENTS.loss,
  camera: field.oneOf(CAMERA_STATES, () => "stalled" as const),
  /** The robot has yet to change over to its new key. */
  oldKey: field.flag,
});

/** What the operator knows of the robot that has the probe's key. */
export type RobotSummary =
  { readonly link: "waiting" | "lost" } | ({ readonly link: "up" } & ReturnType<typeof FIGURES.read>);

const ROBOT_SUMMARY: field.Field<RobotSummary> = {
  write(robot, writer) {
    LINK.write(robot.link, writer);
    if (robot.link === "up") FIGURES.write(robot, writer);
  },
  read(reader) {
    const link = LINK.read(reader);
    return link === "up" ? { link, ...FIGURES.read(reader) } : { link };
  },
};

const PADDING: field.Field<number> = {
  write: (count, writer) => writer.tail(new Uint8Array(count)),
  read: (reader) => reader.remaining,
};

export const PROBE_FORMATS = {
  /** Sent in place of a `hello`, it marks the connection as a probe connection. */
  probe: format(63, "control", {
    number: field.varint,
    fullEcho: field.convert(field.u8, (bits) => (bits & 1) === 1, Number),
    paddingBytes: PADDING,
  }),
  echo: format(62, "control", {
    number: field.varint,
    /** Microseconds from the handshake response to the probe's arrival. */
    arrivedAtUs: field.varint,
    /** How many probes have arrived, this one included. */
    count: field.varint,
    robot: ROBOT_SUMMARY,
    paddingBytes: PADDING,
  }),
};

type ProbeBodies = field.Values<typeof PROBE_FORMATS>;
export type ProbeRecord<Type extends keyof ProbeBodies = keyof ProbeBodies> = RecordOf<ProbeBodies, Type>;

/** A probe connection carries no other records. */
export const PROBE_RECORDS = new RecordTable(PROBE_FORMATS);
