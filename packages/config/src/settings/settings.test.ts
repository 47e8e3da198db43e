import fc from "fast-check";
import { expect, test } from "vitest";
import { parseSettings } from "../schema/validator.js";
import { receiverSettings, senderSettings, sourceSettings } from "./settings.js";

const key = new Uint8Array(32);
const sender = (options) => parseSettings(senderSettings, { to: "127.0.0.1:1", key, ...options });
const source = (options) => parseSettings(sourceSettings, options);

test("defaults stand in for what is absent or undefined", () => {
  expect(sender({ ladder: undefined, codec: undefined })).toMatchObject({
    ladder: "wide",
    mtu: 1280,
    sourceLatencyMs: 0,
  });
});

test("words are read in any case, and numbers from text", () => {
  expect(sender({ codec: " WebP", mtu: "576" })).toMatchObject({ codec: "webp", mtu: 576 });
});

test.each(["160x120", "160X120", " 160 × 120 ", { width: 160, height: 120 }])("%j is a size", (size) => {
  expect(source({ size }).size).toEqual({ width: 160, height: 120 });
});

test.each(["1921x1080", "1920x1081", "0x60", "160", "160x120x3", "1.5x2", null])("%j is not", (size) => {
  expect(() => source({ size })).toThrow("within the limit of 1920x1080");
});

test.each(["5600", ":5600", 5600])("a bare port %j listens on every IPv4 address", (listen) => {
  expect(parseSettings(receiverSettings, { listen, key }).listen).toEqual({ host: "0.0.0.0", port: 5600 });
});

test.each([
  [{ to: "base" }, /^to must be HOST:PORT.*, not "base"$/],
  [{ to: ["north:1", "south"] }, /^to must be HOST:PORT.*, not "south"$/],
  [{ to: ["north:1", null] }, /^to must be HOST:PORT.*, not ""$/],
  [{ to: ["north:1", "North:1"] }, /^to must be a list that has north:1 only once, not "north:1,North:1"$/],
  [{ to: "base:0" }, /^to must be HOST:PORT/],
  [{ mtu: 399 }, /^mtu must be a whole number from 400 to 65536, not 399$/],
  [{ mtu: Number.NaN }, /, not NaN$/],
  [{ mtu: 600n }, /, not 600n$/],
  [{ sourceLatencyMs: "" }, /from 0 to 10000/],
  [{ name: "é".repeat(33) }, /1 to 64 bytes/],
  [{ key: "secret" }, /^key must be the 32 bytes that readKey returns$/],
  [{ ladder: "wid" }, /^ladder must be one of classic, wide, not "wid"; did you mean wide\?$/],
  [{ ladders: "wide" }, /^there is no option "ladders"; did you mean ladder\?$/],
])("%o is refused by name", (options, message) => {
  expect(() => sender(options)).toThrow(message);
});

test("a missing option, and missing options, are named", () => {
  expect(() => parseSettings(senderSettings, { to: "192.0.2.7:5600" })).toThrow(/^key is missing; it must be/);
  expect(() => parseSettings(senderSettings, undefined)).toThrow("the options object is missing; it must be a section");
});

test("any value of any setting is taken or refused as a bad option", () => {
  const settings = [senderSettings, receiverSettings, sourceSettings].flatMap((schema, i) =>
    Object.keys(schema.shape).map((name) => [schema, [{ to: "a:1", key }, { listen: "a:1", key }, {}][i], name]),
  );
  const anything = fc.anything({ withBigInt: true, withNullPrototype: true, withTypedArray: true });
  fc.assert(
    fc.property(fc.constantFrom(...settings), anything, ([schema, rest, name], value) => {
      try {
        parseSettings(schema, { ...rest, [name]: value });
      } catch (error) {
        expect(error).toMatchObject({
          code: "bad_option",
          message: expect.stringMatching(`^(${name}.* must be |there is no option "${name}[.[])`),
        });
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("a frame rate may be a fraction", () => {
  expect(parseSettings(sourceSettings, { fps: "30000/1001" }).fps).toBeCloseTo(29.97003, 5);
  for (const fps of ["", "30/0", "30/", "/2", "-30/-1", "1/2/3", "482/2"]) {
    expect(() => parseSettings(sourceSettings, { fps })).toThrow("from 0.01 to 240");
  }
});
