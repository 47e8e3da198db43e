import { ardupilotmega, common } from "node-mavlink";
import { describe, expect, it } from "vitest";
import { MESSAGES } from "./catalogue.js";
import { COMMANDS } from "./effect.js";
import { INSTANCE_AT } from "./from-vehicle.js";
import { MODES, RESCUE_MODES } from "./modes.js";
import { DEFINITIONS } from "./testing/frames.js";
import { STREAMED } from "./to-vehicle.js";

const fieldAt = (name, offset) => DEFINITIONS.get(name).FIELDS.find((field) => field.offset === offset)?.source;

describe("the tables agree with node-mavlink", () => {
  it("on ids and seeds", () => {
    const absent = Object.keys(MESSAGES).filter((name) => !DEFINITIONS.has(name));
    expect(absent).toEqual([
      "PROTOCOL_VERSION",
      "COMPONENT_METADATA",
      "EVENT",
      "REQUEST_EVENT",
      "RESPONSE_EVENT_ERROR",
    ]);
    for (const [name, { MSG_ID, MAGIC_NUMBER }] of DEFINITIONS)
      if (name in MESSAGES) expect([name, ...MESSAGES[name]]).toEqual([name, MSG_ID, MAGIC_NUMBER]);
  });

  it("on the fields that tell instances and targets apart", () => {
    const offsets = [...Object.entries(INSTANCE_AT), ...Object.entries(STREAMED)];
    for (const [name, each] of offsets)
      for (const offset of [each].flat())
        expect(fieldAt(name, offset), name).toMatch(/^(\w*id|port|axis|index|target\w*|group_mlx|estimator_type)$/);
  });

  it("on commands and modes", () => {
    expect({ ...common.MavCmd, ...ardupilotmega.MavCmd }).toMatchObject(Object.assign({}, ...Object.values(COMMANDS)));
    const { CopterMode: copter, PlaneMode: plane, RoverMode: rover, SubMode: sub } = ardupilotmega;
    expect({ copter, plane, rover, sub, px4: MODES.px4 }).toMatchObject(MODES);
    for (const [family, names] of Object.entries(RESCUE_MODES))
      expect(Object.keys(MODES[family])).toEqual(expect.arrayContaining(names));
  });
});
