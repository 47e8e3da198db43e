import { describe, expect, it } from "vitest";
import { effectOf } from "./effect.js";
import { readFrame } from "./frame.js";
import { COPTER, commandOf, frameOf, fromGround, unknownFrame } from "./testing/frames.js";
import { Vehicles } from "./vehicles.js";

const ROVER = { autopilot: 3, type: 10 };
const PLANE = { autopilot: 3, type: 1 };
const PX4 = { autopilot: 12, type: 2 };
const ARMED = { base_mode: 0x80 };

/** The heartbeats are of systems 1 and up. */
function effect(frame, ...heartbeats) {
  const vehicles = new Vehicles();
  for (const [i, fields] of heartbeats.entries())
    vehicles.note(readFrame(frameOf("HEARTBEAT", fields, { system: i + 1 })));
  return effectOf(readFrame(frame), vehicles);
}

const setMode = (custom_mode, fields) =>
  fromGround("SET_MODE", { target_system: 1, base_mode: 1, custom_mode, ...fields });

const reposition = (x) => fromGround("COMMAND_INT", { command: 192, param4: NaN, x, y: x, z: NaN });

describe("a frame's effect", () => {
  it.each([
    ["none", "a heartbeat", fromGround("HEARTBEAT")],
    ["none", "a request for a message", commandOf("REQUEST_MESSAGE", 148)],
    ["none", "RTK corrections", fromGround("GPS_RTCM_DATA", { len: 1 })],
    ["none", "reading a file", fromGround("FILE_TRANSFER_PROTOCOL", { payload: [0, 0, 0, 15] })],
    ["none", "a position from motion capture", fromGround("VICON_POSITION_ESTIMATE")],
    ["rescue", "flight termination", commandOf("DO_FLIGHTTERMINATION", 1)],
    ["motion", "undoing flight termination", commandOf("DO_FLIGHTTERMINATION", 0)],
    ["rescue", "releasing the parachute", commandOf("DO_PARACHUTE", 2)],
    ["change", "disabling the parachute", commandOf("DO_PARACHUTE", 0)],
    ["rescue", "loitering here", commandOf("NAV_LOITER_UNLIM")],
    ["motion", "loitering elsewhere", fromGround("COMMAND_INT", { command: 17, x: 1 })],
    ["rescue", "holding here", commandOf("OVERRIDE_GOTO", 0, 2)],
    ["motion", "holding elsewhere", commandOf("OVERRIDE_GOTO", 0, 3)],
    ["rescue", "PX4's pause, as COMMAND_INT", reposition(2 ** 31 - 1)],
    ["motion", "a go-to, as COMMAND_INT", reposition(470_000_000)],
    ["rescue", "the standard mode position hold", commandOf("DO_SET_STANDARD_MODE", 1)],
    ["change", "the older way to set home", fromGround("SET_HOME_POSITION")],
    ["rescue", "land", commandOf("NAV_LAND")],
    ["rescue", "return, as COMMAND_INT of MAVLink 1", fromGround("COMMAND_INT", { command: 20 }, { version: 1 })],
    ["rescue", "disarm", commandOf("COMPONENT_ARM_DISARM", 0, 21196)],
    ["rescue", "pause", commandOf("DO_PAUSE_CONTINUE", 0)],
    ["rescue", "PX4's pause", commandOf("DO_REPOSITION", -1, 1, 0, NaN, NaN, NaN, NaN)],
    ["rescue", "the standard mode land", commandOf("DO_SET_STANDARD_MODE", 7)],
    ["rescue", "releasing an override", fromGround("RC_CHANNELS_OVERRIDE", { target_system: 1, chan9_raw: 0xfffe })],
    ["change", "writing a file", fromGround("FILE_TRANSFER_PROTOCOL", { payload: [0, 0, 0, 7] })],
    ["change", "a parameter", fromGround("PARAM_SET", { param_id: "RTL_ALT" })],
    ["change", "a mission item", fromGround("MISSION_ITEM_INT", { command: 16, current: 1 })],
    ["change", "a photograph", commandOf("IMAGE_START_CAPTURE")],
    ["motion", "a go-to as a mission item", fromGround("MISSION_ITEM", { command: 16, current: 2 })],
    ["motion", "a climb as a mission item", fromGround("MISSION_ITEM_INT", { command: 16, current: 3 })],
    ["motion", "a jump in the mission", fromGround("MISSION_SET_CURRENT", { seq: 4 })],
    ["motion", "arm", commandOf("COMPONENT_ARM_DISARM", 1)],
    ["motion", "continue", commandOf("DO_PAUSE_CONTINUE", 1)],
    ["motion", "a go-to", commandOf("DO_REPOSITION", -1, 1, 0, NaN, NaN, NaN, 30)],
    ["motion", "the standard mode take-off", commandOf("DO_SET_STANDARD_MODE", 8)],
    ["motion", "a motor test", commandOf("DO_MOTOR_TEST", 1)],
    ["motion", "an override of the last channel", fromGround("RC_CHANNELS_OVERRIDE", { chan18_raw: 1500 })],
    ["motion", "a shell", fromGround("SERIAL_CONTROL", { count: 1 })],
    ["motion", "an unknown message", unknownFrame([1])],
  ])("is %s for %s", (expected, _what, frame) => {
    expect(effect(frame, COPTER)).toBe(expected);
  });

  it.each([
    ["rescue", "6 on a copter", setMode(6), [COPTER]],
    ["rescue", "that holds a copter's position", setMode(16), [COPTER]],
    ["motion", "6 on a rover", setMode(6), [ROVER]],
    ["motion", "6 on a plane", commandOf("DO_SET_MODE", 1, 6), [PLANE]],
    ["rescue", "11 on a plane", commandOf("DO_SET_MODE", 1, 11), [PLANE]],
    ["motion", "6 on a copter and a rover together", setMode(6, { target_system: 0 }), [COPTER, ROVER]],
    ["motion", "6 before any heartbeat", setMode(6), []],
    ["motion", "6 on another autopilot", setMode(6), [{ autopilot: 9, type: 2 }]],
    ["motion", "6 that is no custom mode", setMode(6, { base_mode: 4 }), [COPTER]],
    ["rescue", "PX4's return, in flight", setMode(0x05040000, { base_mode: 0x81 }), [{ ...PX4, ...ARMED }]],
    ["motion", "PX4's return, with arming", setMode(0x05040000, { base_mode: 0x81 }), [PX4]],
    ["rescue", "PX4's land", commandOf("DO_SET_MODE", 1, 4, 6), [PX4]],
    ["motion", "PX4's offboard", commandOf("DO_SET_MODE", 1, 6), [PX4]],
  ])("is %s for the mode %s", (expected, _what, frame, heartbeats) => {
    expect(effect(frame, ...heartbeats)).toBe(expected);
  });

  it("goes by the autopilot's heartbeat, and not by a companion's", () => {
    const vehicles = new Vehicles();
    vehicles.note(readFrame(frameOf("HEARTBEAT", ROVER)));
    vehicles.note(readFrame(frameOf("HEARTBEAT", COPTER, { component: 191 })));
    expect(effectOf(readFrame(setMode(6)), vehicles)).toBe("motion");
  });
});
