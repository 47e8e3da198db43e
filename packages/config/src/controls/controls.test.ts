import fc from "fast-check";
import { expect, test } from "vitest";
import { withRule } from "../changes/rule-change.js";
import { parseSettings } from "../schema/validator.js";
import { parseConfig } from "../settings/config-file.js";
import { robotRules } from "../settings/robot-rules.js";
import { readDeclaredControls } from "./declared-controls.js";

const rulesOf = (commands: string) =>
  parseSettings(robotRules, parseConfig(`commands:\n${commands}`, "r.yaml", "send"));

/** Returns the controls as the operator's end reads them. */
function sent({ commands }) {
  const json = JSON.stringify([...commands].flatMap(([name, { control }]) => (control ? [[name, control]] : [])));
  return Object.fromEntries(readDeclaredControls(JSON.parse(json)));
}

test("each kind gets its defaults", () => {
  const rules = rulesOf(`
  horn: { control: button }
  light: { during_stop: yes, control: { kind: Switch, label: No, key: L, gamepad: y, confirm: on } }
  tilt: { control: { kind: slider, min: -90, max: 90, unit: °, key: [1, 2], gamepad: [lb, rb], state: head.tilt } }
  fan: { control: { kind: choice, options: [off, on, { value: no, label: Yes }] } }
  head: { control: { kind: pad, key: [i, j, k, m], gamepad: dpad } }`);
  const unbound = { key: null, gamepad: null };
  const options = [
    { value: "off", label: "off" },
    { value: "on", label: "on" },
    { value: "no", label: "Yes" },
  ];
  expect(rules.commands.get("light").duringStop).toBe(true);
  expect(sent(rules)).toEqual({
    horn: { kind: "button", label: "horn", state: null, confirm: false, ...unbound },
    light: { kind: "switch", label: "No", state: "light", confirm: true, key: "l", gamepad: "y" },
    tilt: {
      kind: "slider",
      label: "tilt",
      state: "head.tilt",
      min: -90,
      max: 90,
      step: 1,
      unit: "°",
      key: ["1", "2"],
      gamepad: ["lb", "rb"],
    },
    fan: { kind: "choice", label: "fan", state: "fan", options, ...unbound },
    head: { kind: "pad", label: "head", state: null, key: ["i", "j", "k", "m"], gamepad: "dpad" },
  });
});

test.each([
  ["[0.5, 1.0, -2]", [0.5, 1, -2]],
  ["[auto, 1, 2]", ["auto", "1", "2"]],
  ["[{ value: 1, label: One }, 2]", [1, 2]],
  [`["1", '2']`, ["1", "2"]],
  ["[007, 008]", ["007", "008"]],
])("the options %s have the values %j", (written, values) => {
  const { zoom } = sent(rulesOf(`  zoom: { control: { kind: choice, options: ${written} } }`));
  expect(zoom.options.map(({ value }) => value)).toEqual(values);
});

test.each([[["1", "2"]], [["auto", 1]]])("a program's options %j keep their types", (options) => {
  const { zoom } = sent(parseSettings(robotRules, { commands: { zoom: { control: { kind: "choice", options } } } }));
  expect(zoom.options.map(({ value }) => value)).toEqual(options);
});

test.each([
  ["drive: { during_stop: true }", "line 3: commands.drive.during_stop must be left out for a command that drives"],
  ["Drive_: { control: pad }", "commands.Drive_.control must be left out"],
  ["mavlink: { during_stop: true }", "commands.mavlink.during_stop must be left out"],
  ["a: { control: swich }", "did you mean switch?"],
  ["a: { control: { label: A } }", "control.kind is missing"],
  ["a: { control: { kind: button, lable: A } }", "did you mean label?"],
  ["a: { control: { kind: switch, min: 0 } }", "min must be left out for a switch, since only a slider has it"],
  ["a: { control: slider }", "control.min is missing"],
  ["a: { control: { kind: slider, min: 5, max: 5 } }", "max must be a number above min, which is 5"],
  ["a: { control: { kind: slider, min: 0, max: 1, step: 2 } }", "step must be at most the distance"],
  ["a: { control: { kind: slider, min: 0, max: 1, key: q } }", "key must be two keys for a slider"],
  ["a: { control: choice }", "options is missing"],
  ["a: { control: { kind: choice, options: [1, 1.0] } }", 'each value once, not "1"'],
  [`a: { control: { kind: choice, options: [${[...Array(17).keys()]}] } }`, "a list of at most 16 entries"],
  ['a: { control: { kind: button, label: "a\\nb" } }', "label must be one line of 1 to 64 bytes"],
  ["a: { control: { kind: button, key: W } }", "other than W, A, S and D"],
  ["a: { control: { kind: button, gamepad: b } }", "b is the stop"],
  ["a: { control: { kind: button, gamepad: dpad } }", "one button for a button"],
  ["a: { control: { kind: pad, gamepad: x } }", "right_stick or dpad for a pad"],
  ["a: { control: { kind: button, key: H } }", 'key must be one that horn does not use already, not "h"'],
  ["a: { control: { kind: pad, gamepad: dpad } }", "gamepad must be one that horn does not use already"],
  [Array.from({ length: 32 }, (_, i) => `c${i}: { control: button }`).join("\n  "), "at most 32 controls"],
])("fault %# is named", (line, message) => {
  expect(() => rulesOf(`  horn: { control: { kind: button, key: h, gamepad: up } }\n  ${line}`)).toThrow(message);
});

test("a running sender can set a control, change one of its keys, and remove it", () => {
  const added = withRule(rulesOf("  horn:"), "commands.aux.fan.control", { kind: "choice", options: [1, 2] });
  const renamed = withRule(added, "commands.aux.fan.control.label", "Fan");
  expect(sent(renamed)).toMatchObject({ "aux.fan": { label: "Fan", options: [{ value: 1 }, { value: 2 }] } });
  expect(sent(withRule(renamed, "commands.aux.fan.control", null))).toEqual({});
  expect(() => withRule(added, "commands.drive.during_stop", true)).toThrow("must be left out");
});

test("whatever a robot declares, only controls that settings accept are kept", () => {
  const often = (...values) => fc.oneof({ weight: 6, arbitrary: fc.constantFrom(...values) }, fc.jsonValue());
  const kind = often("button", "switch", "slider", "choice", "pad");
  const extras = fc.oneof(
    fc.record({ key: often("h", "w", ["1", "2"]), gamepad: often("a", "b", "dpad", "up") }, { requiredKeys: [] }),
    fc.record({ min: often(0, 1e-300, 1e300), max: often(0, 10), label: often("A", "\u001b[2J", "x".repeat(65)) }),
    fc.record({ options: often([1, 2], ["a", "a"], []) }),
  );
  const entry = fc.tuple(
    often("a", "b", "drive", "__proto__"),
    fc.tuple(kind, extras).map(([kind, rest]) => ({ kind, ...rest })),
  );
  let kept = 0;
  fc.assert(
    fc.property(fc.oneof(fc.jsonValue(), fc.array(fc.oneof(entry, fc.jsonValue()))), (declared) => {
      const given = (control) => Object.entries(control).filter(([, value]) => value !== null && value !== "");
      const controls = [...readDeclaredControls(declared)].filter(([name]) => /^\w+$/.test(name));
      const commands = new Map(
        controls.map(([name, control]) => [name, { control: Object.fromEntries(given(control)) }]),
      );
      kept += parseSettings(robotRules, { commands }).commands.size;
    }),
    { seed: 1, numRuns: 1500 },
  );
  expect(kept).toBeGreaterThan(50);
  expect(readDeclaredControls(Array.from({ length: 99 }, (_, i) => [`c${i}`, "button"])).size).toBe(32);
});
