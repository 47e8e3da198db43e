import * as field from "../../wire/fields.js";
import { type Format, format, type RecordOf } from "../../wire/format.js";

export const STOP_ID_BYTES = 8;

const VERDICTS = [
  "delivered",
  "late",
  "absent",
  "overtaken",
  "stopped",
  "old_picture",
  "no_picture",
  "wrong_stop",
  "no_listener",
  "failsafe",
] as const;
/** What the robot did with a command or a release. A verdict is final. */
export type Verdict = (typeof VERDICTS)[number];

const FAILSAFE_REASONS = ["startup", "timeout", "stop", "closed", "refused", "link_lost", "program"] as const;
export type FailsafeReason = (typeof FAILSAFE_REASONS)[number];
const ACTIVE_BIT = 0x80;

const VEHICLE_STATES = [undefined, "commanded", "obeyed", "refused", "silent", "ignored"] as const;
/** An autopilot's response to a stop. */
export type VehicleState = NonNullable<(typeof VEHICLE_STATES)[number]>;

const STOP_ID = field.id(STOP_ID_BYTES);

const HEAD = {
  number: field.varint,
  madeAt: field.signed,
  /** It counts only if it is less than the robot's own budget. */
  budgetMs: field.optional,
};
export type CommandHead = field.Values<typeof HEAD>;

/** Pairs of a command's number and its verdict. An unknown verdict is skipped, which leaves the outcome unknown. */
export const VERDICT_LIST: field.Field<readonly (readonly [number, Verdict])[]> = {
  write(verdicts, writer) {
    for (const [number, verdict] of verdicts) writer.varint(number).u8(VERDICTS.indexOf(verdict));
  },
  read: (reader) => reader.list(() => [reader.varint(), VERDICTS[reader.u8()]!] as const).filter(([, known]) => known),
};

/** The last trip of one deadman. `serial` counts the trips of all, and `active` is false once it is fed again. */
const FAILSAFE: Format<Readonly<{ serial: number; name: string; reason: FailsafeReason; active: boolean }>> = {
  code: 27,
  traffic: "command",
  write: (body, writer) =>
    writer
      .varint(body.serial)
      .name(body.name)
      .u8(FAILSAFE_REASONS.indexOf(body.reason) | (body.active ? ACTIVE_BIT : 0))
      .finish(),
  read(reader) {
    const [serial, name, state] = [reader.varint(), field.name.read(reader), reader.u8()];
    return { serial, name, reason: FAILSAFE_REASONS[state & ~ACTIVE_BIT] ?? "closed", active: state >= ACTIVE_BIT };
  },
};

export const COMMAND_FORMATS = {
  command: format(16, "command", {
    ...HEAD,
    pictureAgeMaxMs: field.optional,
    /** For how long the operator had held the control, if the command is one of a press. */
    heldMs: field.optional,
    /** The stream that `pictureAgeMaxMs` refers to. It is empty for the first stream. */
    stream: field.nameOrEmpty,
    name: field.name,
    json: field.text,
  }),
  release: format(17, "command", { ...HEAD, stop: STOP_ID }),
  /** Asks for the verdicts on commands that will not be sent again. */
  inquiry: format(18, "command", { numbers: field.list(field.varint) }),
  verdicts: format(19, "command", { verdicts: VERDICT_LIST }),
  stop: format(20, "command", { id: STOP_ID }),
  /** The robot's last stop. `version` rises with each change. */
  latch: format(21, "command", {
    version: field.varint,
    holding: field.flag,
    id: STOP_ID,
    vehicle: field.oneOf(VEHICLE_STATES, () => undefined),
    /** A stop that the operator repeats, and that was released before the one that holds. */
    released: field.trailing(STOP_ID, STOP_ID_BYTES),
  }),
  /** This command has expired, and will not be sent again. */
  withdrawal: format(25, "command", { number: field.varint, name: field.name }),
  failsafe: FAILSAFE,
};

/** Both ends know a command or a release by this id. `operator` is the run that gave it. */
export function commandId(operator: string, number: number): string {
  return `${operator}-c${number}`;
}

export type CommandBodies = field.Values<typeof COMMAND_FORMATS>;
export type CommandRecord<Type extends keyof CommandBodies = keyof CommandBodies> = RecordOf<CommandBodies, Type>;
