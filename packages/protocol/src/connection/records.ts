import { PATH_MEASUREMENTS, type PathSettings } from "../path/path-status.js";
import { malformed } from "../wire/bytes.js";
import { INSTANCE_BYTES, MAX_PATHS } from "../wire/constants.js";
import * as field from "../wire/fields.js";
import { emptyFormat, format, type RecordOf } from "../wire/format.js";

const CLOSE_REASONS = ["shutdown", "key_revoked", "key_changed", "moved"] as const;
/** Why an end closed the connection. Only an operator revokes a key, and only a robot changes its own or moves. */
export type CloseReason = (typeof CLOSE_REASONS)[number];

/** Each path of the robot, in the order of their numbers. */
function perPath<Item>(item: field.Field<Item>): field.Field<readonly Item[]> {
  return field.convert(
    field.list(item),
    (items) => (items.length >= 1 && items.length <= MAX_PATHS ? items : malformed("a list of paths has a bad length")),
    (items) => items,
  );
}

const PATH_SETTINGS: field.Field<PathSettings> = field.struct({
  name: field.name,
  backup: field.convert<boolean, boolean | undefined>(field.flag, (backup) => backup, Boolean),
  maxKbps: field.optional,
});

export const CONNECTION_FORMATS = {
  hello: format(1, "control", {
    instance: field.bytes(INSTANCE_BYTES),
    name: field.name,
    /** The largest UDP payload to try on any path. */
    maxDatagramBytes: field.varint,
    paths: perPath(PATH_SETTINGS),
  }),
  state: format(3, "control", { lowBandwidth: field.flag, paths: perPath(field.struct(PATH_MEASUREMENTS)) }),
  /** Several robots run with this key, so the operator sends no commands. */
  clash: emptyFormat(26),
  /** Another robot with this key has displaced this one. The operator accepts only its alerts and its stop's state. */
  standby: emptyFormat(28),
  /** The report in this packet may be the last for `IDLE_ALLOWANCE_MS` longer than usual. */
  idle: emptyFormat(31),
  /** The last record of a connection, like CONNECTION_CLOSE in RFC 9000, 10.2. */
  close: format(29, "control", { reason: field.oneOf(CLOSE_REASONS, () => "shutdown" as const) }),
};

export type ConnectionBodies = field.Values<typeof CONNECTION_FORMATS>;
export type ConnectionRecord<Type extends keyof ConnectionBodies = keyof ConnectionBodies> = RecordOf<
  ConnectionBodies,
  Type
>;
