import { join } from "node:path";
import { EmberlinkError } from "@emberlink/protocol";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { parseSettings } from "../schema/validator.js";
import { parseConfig, readConfigFile } from "./config-file.js";
import { sendCommandSettings } from "./settings.js";

const EXAMPLE = `commands:
  drive: { budget_ms: 400, deadman_ms: 800, max_picture_age_ms: 2000 }
requests:
  detect: { budget_ms: 250 }
topics:
  battery: { low_bandwidth: keep }
  pose: { retention_s: 600, expected: true, stall_factor: 8 }
low_bandwidth: { mode: on, datapoint_max_hz: 0.5, camera: reduce }
`;

const complete = (options) => parseSettings(sendCommandSettings, { to: "base:1", key: "k", ...options });
const settingsOf = (text) => complete(parseConfig(text, "robot.yaml", "send"));

test("a file's keys become the library's, and the rest take their defaults", () => {
  expect(settingsOf(EXAMPLE)).toMatchObject({
    commands: new Map([["drive", { budgetMs: 400, deadmanMs: 800, maxPictureAgeMs: 2000 }]]),
    requests: new Map([["detect", { budgetMs: 250 }]]),
    topics: new Map([
      ["battery", { lowBandwidth: "keep", retentionS: 0, expected: false }],
      ["pose", { lowBandwidth: "cap", retentionS: 600, expected: true, stallFactor: 8 }],
    ]),
    stallFactor: 5,
    lowBandwidth: {
      mode: "on",
      enterLagMs: 2000,
      enterAfterS: 10,
      exitLagMs: 500,
      exitAfterS: 60,
      datapointMaxHz: 0.5,
      camera: "reduce",
      cameraBitrateKbps: 300,
    },
  });
});

test.each([
  ["a BOM and CRLF", `\ufeff${EXAMPLE.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\ufeff${EXAMPLE}`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\ufeff${EXAMPLE}`, "utf16le").swap16()],
  ["a Markdown fence", ["```yaml", EXAMPLE, "```"].join("\n")],
  ["capitals", EXAMPLE.replace(": on", ": On").replace("true", "Yes").replace("keep", "KEEP")],
  ["on rewritten as true", EXAMPLE.replace(": on", ": true")],
  ["quoted numbers", EXAMPLE.replace(/: ([\d.]+)/g, ': "$1"')],
  ["empty keys", `${EXAMPLE}stall_factor:\nmtu: ~\nname: null\n`],
  ["a merge key", EXAMPLE.replace("{ budget_ms: 250 }", "{ <<: { budget_ms: 250 } }")],
  [
    "JSON with tabs",
    `{\n\t${EXAMPLE.replace(/([a-z_]+)/g, '"$1"')
      .replace(/^(\S+:)\n/gm, "$1 {\n")
      .replace(/\}\n(?= )/g, "},\n")
      .replace(/\}\n(?=")/g, "}},\n\t")}}`,
  ],
])("it reads the same with %s", (_, content) => {
  const path = join(scratchFolder({ "robot.yaml": content }), "robot.yaml");
  expect(complete(readConfigFile(path, "send"))).toEqual(settingsOf(EXAMPLE));
});

test.each(["", "# nothing yet\n", "commands:\ntopics: {}\nlow_bandwidth:\n"])("%j gives the defaults", (text) => {
  expect(settingsOf(text)).toEqual(complete({}));
});

test("names stay as they were typed, and one with nothing after it gets the defaults", () => {
  const { name, commands } = settingsOf("name: 007\ncommands:\n  1.10:\n  armLift_2:\n  __proto__:\n  on:\n");
  expect(name).toBe("007");
  expect([...commands]).toEqual(["1.10", "armLift_2", "__proto__", "on"].map((each) => [each, { budgetMs: 1000 }]));
});

test("paths count from the file's folder", () => {
  const read = (text) => parseConfig(text, "/etc/link/robot.yaml", "send");
  expect(read("key: robot.key\nsocket: /run/s\nsource: a/b.mp4")).toEqual({
    key: "/etc/link/robot.key",
    socket: "/run/s",
    source: "/etc/link/a/b.mp4",
  });
  for (const source of ["-", "walkthrough", "rtsp://cam/1"]) expect(read(`source: "${source}"`)).toEqual({ source });
});

const under = (line) => `name: rover\nlow_bandwidth:\n  camera: stop\n  ${line}\n`;

test.each([
  [under("mode: sometimes"), 'robot.yaml, line 4: low_bandwidth.mode must be one of auto, on, off, not "sometimes"'],
  [under("enter_lag_ms: 99"), "line 4: low_bandwidth.enter_lag_ms must be a whole number of 100 or more"],
  [under("enter_after_s: 1.5"), "line 4: low_bandwidth.enter_after_s must be a whole number of 1 or more"],
  [under("exit_after_s: 0"), "line 4: low_bandwidth.exit_after_s must be a whole number of 1 or more"],
  [under("exit_lag_ms: -1"), "line 4: low_bandwidth.exit_lag_ms must be a whole number of 0 or more"],
  [under("exit_lag_ms: 2001"), "line 4: low_bandwidth.exit_lag_ms must be at most enter_lag_ms, which is 2000"],
  [under("enter_lag_ms: 499"), "line 4: low_bandwidth.enter_lag_ms must be at least exit_lag_ms, which is 500"],
  [under("datapoint_max_hz: 0"), "line 4: low_bandwidth.datapoint_max_hz must be a number above 0 and at most 20"],
  [under("datapoint_max_hz: 20.1"), "must be a number above 0 and at most 20"],
  [
    under("camera_bitrate_kbps: 49"),
    "line 4: low_bandwidth.camera_bitrate_kbps must be a whole number from 50 to 20000",
  ],
  [under("enter_lag: 100"), "line 4: low_bandwidth.enter_lag is not a known key; did you mean enter_lag_ms?"],
  [under("camera: reduce"), "line 4: not valid YAML"],
  ["low-bandwidth:\n", "line 1: low-bandwidth is not a known key; did you mean low_bandwidth?"],
  [
    "commands:\n  myArm: { budgetMs: 5 }",
    "line 2: commands.myArm.budgetMs is not a known key; did you mean budget_ms?",
  ],
  [
    "commands:\n  myArm:\n    budget_ms: 4s",
    "line 3: commands.myArm.budget_ms must be a whole number from 1 to 600000",
  ],
  ["commands:\n  drive: { deadman_ms: {} }", "line 2: commands.drive.deadman_ms must be a whole number"],
  ["commands:\n  drive: 400", 'line 2: commands.drive must be a section of keys and values, not "400"'],
  ["topics: [pose]", "line 1: topics must be a section of at most 256 names, not a list"],
  [`commands:\n  ${"n".repeat(65)}:`, "must be a name of 1 to 64 bytes"],
  [`topics:\n  ${"n".repeat(256)}:`, "must be a name of 1 to 255 bytes"],
  [`topics: {${Array.from({ length: 257 }, (_, i) => `n${i}`)}}`, "at most 256 names, not a section of 257 keys"],
  ["stall_factor: 1", "line 1: stall_factor must be a number from 2 to 1000, or off"],
  ["listen: 5600", "line 1: listen is a setting of recv, not of send"],
  ["just words", "robot.yaml: a config file must be a section of keys and values"],
])("it is refused by key, rule and line: %#", (text, message) => {
  const refusal = expect.objectContaining({ code: "bad_option", message: expect.stringContaining(message) });
  expect(() => parseConfig(text, "robot.yaml", "send")).toThrow(refusal);
});

test("what is absent, too large or no ordinary file is refused", () => {
  const folder = scratchFolder({ large: "#".repeat(2 ** 20 + 1) });
  expect(() => readConfigFile(join(folder, "absent"), "recv")).toThrow("there is no such file");
  expect(() => readConfigFile(join(folder, "large"), "recv")).toThrow("larger than 1 MiB");
  expect(() => readConfigFile(folder, "recv")).toThrow("it is a folder");
  expect(() => readConfigFile("/dev/zero", "recv")).toThrow("an ordinary file");
});

test("any damage gives settings or a refusal", () => {
  const junk = fc.string({ unit: fc.constantFrom(..."\n\r\t :-[]{}&*!|>#'\"?,%<0e.") });
  const property = fc.property(fc.nat(EXAMPLE.length), fc.nat(12), junk, (at, cut, inserted) => {
    let outcome: unknown;
    try {
      outcome = settingsOf(EXAMPLE.slice(0, at) + inserted + EXAMPLE.slice(at + cut));
    } catch (error) {
      outcome = error;
    }
    expect(outcome).toEqual(
      outcome instanceof Error ? expect.any(EmberlinkError) : expect.objectContaining({ key: "k" }),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
