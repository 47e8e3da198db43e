// What a stop asks of each kind of vehicle, in each phase of its flight.

import { COMMANDS } from "./effect.js";
import { AUTOMATIC_MODES, type Family, LANDING_MODES, MODES, RETURN_MODES } from "./modes.js";
import { CUSTOM_MODE, isAircraft, type Vehicle } from "./vehicles.js";

export type StopAction = "hold" | "land" | "return";

/** What `EXTENDED_SYS_STATE` says. */
export interface FlightState {
  readonly vtol: number;
  readonly landed: number;
}

/** `MAV_VTOL_STATE` and `MAV_LANDED_STATE`. */
const VTOL = { none: 0, toHover: 2, hover: 3 } as const;
const LANDED = { onGround: 1, takeoff: 3, landing: 4 } as const;

export interface StopCommand {
  /** The mode that it selects, or else what it does. */
  readonly name: string;
  /** A `MAV_CMD`. */
  readonly id: number;
  readonly params: readonly number[];
  /** What shows that it was obeyed. */
  readonly proof: "mode" | "acknowledgement";
}

export type StopPlan =
  /** There is nothing to halt. */
  | { readonly kind: "rest" }
  /** A hold would be dangerous now, and will not be for long. */
  | { readonly kind: "wait" }
  /** Any command would be more dangerous than none. */
  | { readonly kind: "leave"; readonly reason: string }
  /** Each is tried if the one before it is refused. */
  | { readonly kind: "command"; readonly commands: readonly StopCommand[] };

const NAN = Number.NaN;
/** How QGroundControl pauses PX4. Its HOLD mode also flies to a place that it was given, so the mode proves nothing. */
const PX4_PAUSE = command("pause", COMMANDS.mixed.DO_REPOSITION, -1, 1, 0, NAN, NAN, NAN, NAN);
/** For an autopilot whose modes are not known. */
const GENERIC: Readonly<Record<StopAction, StopCommand>> = {
  hold: command("pause", COMMANDS.mixed.DO_PAUSE_CONTINUE, 0),
  land: command("land", COMMANDS.rescue.NAV_LAND, 0, 0, 0, NAN, NAN, NAN, NAN),
  return: command("return", COMMANDS.rescue.NAV_RETURN_TO_LAUNCH),
};

/** The modes in which a vehicle stays where it is. A copter's LOITER is not one, since it obeys the throttle stick. */
const HOLD_MODES: Readonly<Record<Family, readonly string[]>> = {
  copter: ["BRAKE"],
  plane: ["LOITER", "QLOITER"],
  rover: ["HOLD", "LOITER"],
  sub: ["POSHOLD", "ALT_HOLD"],
  px4: ["HOLD"],
};

/** Whether the plan depends on a `FlightState`, which ArduPilot sends only when it is asked to. */
export function needsFlightState(vehicle: Vehicle): boolean {
  return vehicle.armed && (vehicle.family === "plane" || (vehicle.family === "px4" && isAircraft(vehicle)));
}

export function isAutomatic({ mode }: Vehicle): boolean {
  return AUTOMATIC_MODES.includes(mode);
}

/** Whether a vehicle that has obeyed is still doing so. */
export function keepsObeying({ family, mode }: Vehicle, action: StopAction): boolean {
  return (
    (family !== undefined && HOLD_MODES[family].includes(mode)) || (action === "return" && RETURN_MODES.includes(mode))
  );
}

export function planStop(vehicle: Vehicle, flight: FlightState | undefined, action: StopAction): StopPlan {
  const { family, airframe, mode } = vehicle;
  if (!vehicle.armed || (family && LANDING_MODES[family].includes(mode))) return { kind: "rest" };
  // A hold could keep it in the air until the battery that it is returning for is flat.
  if (isAircraft(vehicle) && vehicle.failsafe && RETURN_MODES.includes(mode))
    return action === "return" ? { kind: "rest" } : { kind: "leave", reason: "is returning by its own failsafe" };

  const onGround = isAircraft(vehicle) && (flight?.landed ? flight.landed === LANDED.onGround : vehicle.standby);
  const vtol =
    airframe === "vtol" || (family === "plane" && (flight ? flight.vtol !== VTOL.none : mode.startsWith("Q")));
  const hovers = vtol && (flight ? flight.vtol === VTOL.hover || flight.vtol === VTOL.toHover : mode.startsWith("Q"));
  // A winged aircraft that holds flies circles at the height that it has.
  if (airframe === "plane" || vtol) {
    if (flight?.landed === LANDED.landing) return { kind: "rest" };
    if (flight?.landed === LANDED.takeoff && !hovers) return { kind: "wait" };
  }
  if (family === "plane" && onGround && !vtol) {
    // Its modes that hold all open the throttle once it rolls, and the others give the throttle to the stick.
    return isAutomatic(vehicle)
      ? { kind: "leave", reason: "is armed on the ground and may take off" }
      : { kind: "rest" };
  }
  const parked = !isAircraft(vehicle) && mode === "HOLD";
  if (parked && family === "rover") return { kind: "rest" };

  // A return or a landing could start a vehicle that is standing.
  const asked = onGround || parked ? "hold" : action;
  if (family === undefined) return { kind: "command", commands: [...new Set([GENERIC[asked], GENERIC.hold])] };
  const modes = modesOf(family, vehicle, { onGround, vtol, hovers });
  const names = new Set([...(asked === "hold" ? [] : modes[asked]), ...modes.hold]);
  const underWay = (name: string): boolean => family === "px4" && name === "HOLD" && mode === "HOLD" && !onGround;
  return { kind: "command", commands: [...names].map((name) => (underWay(name) ? PX4_PAUSE : setMode(family, name))) };
}

/** A hold needs a position. A rotorcraft that has none lands, as the autopilots' own failsafes have it do. */
function modesOf(
  family: Family,
  vehicle: Vehicle,
  { onGround, vtol, hovers }: Readonly<Record<"onGround" | "vtol" | "hovers", boolean>>,
): Readonly<Record<StopAction, readonly string[]>> {
  switch (family) {
    case "copter":
      return { hold: ["BRAKE", "LAND"], land: ["LAND"], return: ["RTL"] };
    case "plane":
      // QLOITER would take off if the throttle stick were up.
      if (onGround) return { hold: ["QLAND"], land: [], return: [] };
      if (hovers) return { hold: ["QLOITER", "QLAND"], land: ["QLAND"], return: ["QRTL"] };
      return { hold: ["LOITER"], land: vtol ? ["LOITER_ALT_QLAND", "QLAND"] : ["AUTOLAND"], return: ["RTL"] };
    case "rover":
      // In HOLD, a boat drifts.
      return { hold: vehicle.airframe === "boat" ? ["LOITER", "HOLD"] : ["HOLD"], land: [], return: ["RTL"] };
    case "sub":
      return { hold: ["POSHOLD", "ALT_HOLD"], land: ["SURFACE"], return: ["SURFACE"] };
    case "px4":
      return {
        hold: (vehicle.airframe === "other" || hovers) && vehicle.mode !== "HOLD" ? ["HOLD", "LAND"] : ["HOLD"],
        land: isAircraft(vehicle) ? ["LAND"] : [],
        return: ["RTL"],
      };
  }
}

function setMode(family: Family, name: string): StopCommand {
  const number = MODES[family][name]!;
  const mode = family === "px4" ? [(number >>> 16) & 0xff, number >>> 24] : [number];
  return { name, id: COMMANDS.mixed.DO_SET_MODE, params: [CUSTOM_MODE, ...mode], proof: "mode" };
}

function command(name: string, id: number, ...params: number[]): StopCommand {
  return { name, id, params, proof: "acknowledgement" };
}
