import { expect, test } from "vitest";
import { parseSettings } from "../schema/validator.js";
import { receiverAddresses } from "./addresses.js";
import { parseConfig } from "./config-file.js";
import { destinationOf, pathSettings, planPaths, unnamedPathWarning } from "./paths.js";

const plan = (text) => planPaths(parseSettings(pathSettings, parseConfig(text, "robot.yaml", "send")));

test("an entry is a name or a section, and the top-level cap is for those without their own", () => {
  const paths = plan(`
max_kbps: 900
backup_interfaces:
  - { name: wwan0, max_kbps: 200 }
interfaces:
  - eth0.100
  - { name: wlan0, to: "192.0.2.7:5600" }
`);
  expect(paths).toMatchObject([
    { name: "eth0.100", bound: true, backup: false, maxKbps: 900 },
    { name: "wlan0", bound: true, backup: false, maxKbps: 900 },
    { name: "wwan0", bound: true, backup: true, maxKbps: 200 },
  ]);
  const relay = { host: "relay.test", port: 1 };
  const direct = { to: [{ host: "192.0.2.7", port: 5600 }] };
  expect(paths.map((path) => destinationOf(path, { relay }))).toEqual([{ relay }, direct, { relay }]);
  expect(unnamedPathWarning(paths)).toBeUndefined();
});

test("with no main interface, a path follows the system's routes, which beside a backup draws a warning", () => {
  const alone = plan("max_kbps: 300\ninterfaces: []");
  expect([alone, unnamedPathWarning(alone)]).toEqual([[{ name: "default", bound: false, maxKbps: 300 }], undefined]);
  const paths = plan("backup_interfaces: [wwan0]");
  expect(paths.map(({ name }) => name)).toEqual(["default", "wwan0"]);
  expect(unnamedPathWarning(paths).message).toMatch(/default route.*wwan0/);
});

test.each(["to: a.test:1, b.test:2", "to: [a.test:1, b.test:2]", "to:\n  - a.test:1\n  - b.test:2"])(
  "%j lists two receivers",
  (text) => {
    expect(parseSettings(receiverAddresses, parseConfig(text, "robot.yaml", "send").to)).toEqual([
      { host: "a.test", port: 1 },
      { host: "b.test", port: 2 },
    ]);
  },
);

const names = (count) => `[${Array.from({ length: count }, (_, i) => `radio${i}`)}]`;

test.each([
  ["interfaces: [wlan0, { name: wlan0 }]", "wlan0 is named twice"],
  ["interfaces: [wlan0]\nbackup_interfaces: [wlan0]", "wlan0 is named twice"],
  [`interfaces: ${names(9)}`, "line 1: interfaces must be a list of at most 8"],
  [`backup_interfaces: ${names(8)}`, "there are 9 paths, and a link has at most 8"],
  ["interfaces: wlan0", "line 1: interfaces must be a list"],
  ["interfaces:\n  - max_kbps: 100", "line 2: interfaces[0].name is missing"],
  ["interfaces:\n  - { name: a, maxKbps: 100 }", "did you mean max_kbps?"],
  ["interfaces:\n  - { name: a, to: base }", "interfaces[0].to must be HOST:PORT"],
  ["max_kbps: 11", "max_kbps must be a whole number from 12"],
  ...["", "..", "all", "default", "eth0:1", "a/b", "wlan0 wwan0", "a\u001bb", "é".repeat(8)].map((name) => [
    `interfaces: [${JSON.stringify(name)}]`,
    "line 1: interfaces[0] must be an interface's name",
  ]),
])("%j is refused", (text, message) => {
  expect(() => plan(text)).toThrow(message);
});
