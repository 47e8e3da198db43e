// Sticks and velocity setpoints: which of their values mean "stand still", for the vehicles that have such values.

import type { MessageName } from "./catalogue.js";
import { fieldsOf, type MavFrame } from "./frame.js";
import { isAircraft, type Vehicle, type Vehicles } from "./vehicles.js";

/** ArduSub's throttle runs from 0 to 1,000, and Rover's from -1,000 to 1,000. */
const SUB_NEUTRAL_THROTTLE = 500;
const STICKS_TARGET_AT: Readonly<Partial<Record<MessageName, number>>> = {
  MANUAL_CONTROL: 10,
  RC_CHANNELS_OVERRIDE: 16,
};
const CENTRE_US = 1500;
/** How many of the first RC channels steer and drive, in the default mapping. */
const STICK_CHANNELS = { rover: 4, sub: 6 } as const;
const CHANNELS = 18;
const LEAVE_CHANNEL = 0xffff;
/** Bits of `POSITION_TARGET_TYPEMASK`. A set bit has the autopilot ignore that field. */
const IGNORE = { position: 0x007, horizontalVelocity: 0x018, acceleration: 0x1c0, yaw: 0x400 } as const;
const LOCAL_OFFSET_NED = 7;
/** Bits of `ATTITUDE_TARGET_TYPEMASK`. */
const IGNORE_ATTITUDE = { yawRate: 0x04, thrust: 0x40, allButYawRateAndThrust: 0x83 } as const;

export interface Control {
  /** Whether the frame itself asks the vehicle to stand still. */
  readonly neutral: boolean;
  /** Of a frame of the same message and target that does. It holds only the fields of MAVLink 1. */
  readonly neutralPayload: Uint8Array;
}

/**
 * Gives `undefined` unless the frame sets a speed that the vehicle keeps until it is given another, and zero is one of
 * those speeds. An aircraft's sticks do not: what its throttle does at the centre depends on the mode.
 */
export function controlOf(frame: MavFrame, vehicles: Vehicles): Control | undefined {
  const fields = fieldsOf(frame);
  const familyAt = (offset: number): "rover" | "sub" | undefined =>
    (["rover", "sub"] as const).find((family) =>
      vehicles.every(fields.getUint8(offset), (vehicle: Vehicle) => vehicle.family === family),
    );
  switch (frame.name) {
    case "MANUAL_CONTROL": {
      const family = familyAt(10);
      return family && manualControl(fields, family);
    }
    case "RC_CHANNELS_OVERRIDE": {
      const family = familyAt(16);
      return family && override(fields, STICK_CHANNELS[family]);
    }
    case "SET_ATTITUDE_TARGET":
      return familyAt(36) === "rover" ? roverThrust(fields) : undefined;
    case "SET_POSITION_TARGET_LOCAL_NED":
    case "SET_POSITION_TARGET_GLOBAL_INT":
      return velocity(fields);
    default:
      return undefined;
  }
}

/**
 * Whether it is safer to refuse the frame than to let a pilot steer by an old picture. It is not for an aircraft's sticks:
 * the autopilot would keep their last position, and then run its failsafe for a lost radio.
 */
export function isDriving(frame: MavFrame, vehicles: Vehicles): boolean {
  const targetAt = frame.name && STICKS_TARGET_AT[frame.name];
  if (targetAt === undefined) return controlOf(frame, vehicles) !== undefined;
  return !vehicles.every(frame.payload[targetAt] ?? 0, isAircraft);
}

/** The eighteen channels of `RC_CHANNELS_OVERRIDE`. */
export function channelsOf(fields: DataView): number[] {
  return Array.from({ length: CHANNELS }, (_, index) => fields.getUint16(index < 8 ? 2 * index : 2 * index + 2, true));
}

/** Whether the value leaves the channel as it is, or hands it back to the pilot's radio. */
export function isUnset(value: number, index: number): boolean {
  return value === 0 || value === LEAVE_CHANNEL || (index >= 8 && value === 0xfffe);
}

/** A button may arm or change the mode, and a further axis may pitch or roll, so all of those must be zero too. */
function manualControl(fields: DataView, family: "rover" | "sub"): Control {
  const centred = blank(11);
  centred.setInt16(4, family === "sub" ? SUB_NEUTRAL_THROTTLE : 0, true);
  centred.setUint8(10, fields.getUint8(10));
  const neutralPayload = bytesOf(centred);
  // Byte 13 only says which of the further axes are in use.
  const neutral = bytesOf(fields).every((byte, at) => at === 13 || byte === (neutralPayload[at] ?? 0));
  return { neutral, neutralPayload };
}

function override(fields: DataView, sticks: number): Control {
  const channels = channelsOf(fields);
  const centred = blank(18);
  channels.slice(0, 8).forEach((value, index) => {
    centred.setUint16(2 * index, index < sticks && !isUnset(value, index) ? CENTRE_US : LEAVE_CHANNEL, true);
  });
  centred.setUint16(16, fields.getUint16(16));
  return {
    neutral: channels.every((value, index) => isUnset(value, index) || (index < sticks && value === CENTRE_US)),
    neutralPayload: bytesOf(centred),
  };
}

/** Rover takes the thrust for a speed. Without a yaw rate, it turns to the attitude's heading. */
function roverThrust(fields: DataView): Control | undefined {
  const mask = fields.getUint8(38);
  if (mask & IGNORE_ATTITUDE.thrust) return undefined;
  const still = blank(39);
  still.setUint16(36, fields.getUint16(36));
  still.setUint8(38, IGNORE_ATTITUDE.allButYawRateAndThrust);
  return { neutral: !(mask & IGNORE_ATTITUDE.yawRate) && areZero(fields, [28, 32]), neutralPayload: bytesOf(still) };
}

function velocity(fields: DataView): Control | undefined {
  const mask = fields.getUint16(48, true);
  if ((mask & IGNORE.position) !== IGNORE.position || mask & IGNORE.horizontalVelocity) return undefined;
  const still = blank(53);
  still.setUint16(48, IGNORE.position | IGNORE.acceleration | IGNORE.yaw, true);
  for (const at of [50, 51, 52]) still.setUint8(at, fields.getUint8(at));
  // The eleven floats from byte 4 have a bit of the mask each, but for the flag at bit 9.
  const used = [3, 4, 5, 6, 7, 8, 11].filter((bit) => !(mask & (1 << bit))).map((bit) => 4 + 4 * Math.min(bit, 10));
  // ArduPlane climbs by the z of an offset whatever the mask says.
  if (fields.getUint8(52) === LOCAL_OFFSET_NED) used.push(12);
  return { neutral: (mask & IGNORE.yaw) !== 0 && areZero(fields, used), neutralPayload: bytesOf(still) };
}

function areZero(fields: DataView, floatOffsets: readonly number[]): boolean {
  return floatOffsets.every((at) => fields.getFloat32(at, true) === 0);
}

function blank(bytes: number): DataView {
  return new DataView(new ArrayBuffer(bytes));
}

function bytesOf({ buffer }: DataView): Uint8Array {
  return new Uint8Array(buffer);
}
