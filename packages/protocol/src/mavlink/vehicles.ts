import { fieldsOf, type MavFrame } from "./frame.js";
import { type Family, familyOf, modeName, px4Mode, RESCUE_MODES } from "./modes.js";

/** `MAV_AUTOPILOT_INVALID`: the heartbeat is a camera's, a companion's or a ground station's. */
const NO_AUTOPILOT = 8;
const USUAL_AUTOPILOT_COMPONENT = 1;
/** Bits of a base mode. */
const CUSTOM_MODE = 0x01;
const ARMED = 0x80;
const EVERY_SYSTEM = 0;

export interface Vehicle {
  readonly component: number;
  readonly family: Family | undefined;
  readonly customMode: number;
  readonly armed: boolean;
}

/** What each autopilot's last heartbeat said. A system's id is one byte, which bounds them. */
export class Vehicles {
  readonly #bySystem = new Map<number, Vehicle>();

  /** Gives the vehicle if this is its autopilot's heartbeat. */
  note(frame: MavFrame): Vehicle | undefined {
    if (frame.name !== "HEARTBEAT") return undefined;
    const fields = fieldsOf(frame);
    const autopilot = fields.getUint8(5);
    // Some gimbals and companions claim an autopilot too.
    const outranked = this.#bySystem.get(frame.system)?.component === USUAL_AUTOPILOT_COMPONENT;
    if (autopilot === NO_AUTOPILOT || (outranked && frame.component !== USUAL_AUTOPILOT_COMPONENT)) return undefined;
    const vehicle = {
      component: frame.component,
      family: familyOf(autopilot, fields.getUint8(4)),
      customMode: fields.getUint32(0, true),
      armed: (fields.getUint8(6) & ARMED) !== 0,
    };
    this.#bySystem.set(frame.system, vehicle);
    return vehicle;
  }

  isFromAutopilot({ system, component }: MavFrame): boolean {
    return component === (this.#bySystem.get(system)?.component ?? USUAL_AUTOPILOT_COMPONENT);
  }

  /** Whether it is one for each vehicle that it is addressed to. A command gives PX4's `subMode` apart. */
  isRescueMode(system: number, baseMode: number, mode: number, subMode?: number): boolean {
    const targets = [...this.#bySystem].filter(([id]) => system === EVERY_SYSTEM || id === system);
    const rescues = ({ family, armed }: Vehicle): boolean => {
      const name = modeName(family, family === "px4" && subMode !== undefined ? px4Mode(mode, subMode) : mode);
      const mayArm = (baseMode & ARMED) !== 0 && !armed;
      return name !== undefined && RESCUE_MODES[family!].includes(name) && !mayArm;
    };
    return (baseMode & CUSTOM_MODE) !== 0 && targets.length > 0 && targets.every(([, vehicle]) => rescues(vehicle));
  }
}
