// Each setting's form, bounds and default, for flags and the library alike. Flags arrive as text, so numbers may too.

import { hostname } from "node:os";
import { inspect } from "node:util";
import { CODECS, MAX_FRAME, PIXEL_FORMATS, type Size, THERMAL_UNITS, withinFrameLimit } from "@emberlink/codec";
import { EmberlinkError, KEY_BYTES, LADDERS, MAX_NAME_BYTES } from "@emberlink/protocol";
import * as z from "zod/mini";
import { parseAddress } from "./net/address.js";
import { parseThreshold } from "./thermal/threshold.js";

/** The path that the largest datagram needs. */
export const MAX_MTU = 1280;
/** Leaves room for a report, and for a cell of any raw frame. */
const MIN_MTU = 400;
const MIN_FPS = 0.01;
const MAX_FPS = 240;

/** A setting that `read` makes sense of, or else refuses as not being what is `expected`. */
function setting<Value>(expected: string, read: (input: unknown) => Value | undefined): z.ZodMiniType<Value, unknown> {
  return z.transform((input: unknown, context): Value => {
    const value = read(input);
    if (value === undefined) context.issues.push({ code: "custom", message: expected, input });
    return value as Value;
  });
}

function text<Value>(expected: string, read: (text: string) => Value | undefined): z.ZodMiniType<Value, unknown> {
  return setting(expected, (input) =>
    typeof input === "string" || typeof input === "number" ? read(String(input).trim()) : undefined,
  );
}

export function numberSetting(
  min: number,
  max: number,
  kind: "number" | "whole number" = "number",
): z.ZodMiniType<number, unknown> {
  return text(`a ${kind} from ${min} to ${max}`, (digits) => {
    const value = digits === "" ? Number.NaN : Number(digits);
    return value >= min && value <= max && (kind === "number" || Number.isInteger(value)) ? value : undefined;
  });
}

function oneOf<const Name extends string>(names: readonly Name[]): z.ZodMiniType<Name, unknown> {
  return text(`one of ${names.join(", ")}`, (word) => names.find((name) => name === word.toLowerCase()));
}

const key = setting(`the ${KEY_BYTES} bytes that readKey gives`, (input) =>
  input instanceof Uint8Array && input.length === KEY_BYTES ? Uint8Array.from(input) : undefined,
);

const size = setting(
  `WIDTHxHEIGHT, such as 160x120, within the limit of ${MAX_FRAME.width}x${MAX_FRAME.height}`,
  (input): Size | undefined => {
    const given = input as Partial<Size> | null;
    const words = typeof input === "string" ? input : `${given?.width}x${given?.height}`;
    const [width, height] = (/^\s*(\d+)\s*[x×*]\s*(\d+)\s*$/i.exec(words) ?? []).slice(1).map(Number);
    return width && height && withinFrameLimit({ width, height }) ? { width, height } : undefined;
  },
);

const fps = text(`a number from ${MIN_FPS} to ${MAX_FPS}, such as 9, 29.97 or 30000/1001`, (words) => {
  const [frames, seconds = 1, ...rest] = words.split("/").map(Number);
  const value = frames! / seconds;
  return rest.length === 0 && seconds > 0 && value >= MIN_FPS && value <= MAX_FPS ? value : undefined;
});

export const senderSettings = z.strictObject({
  to: text("HOST:PORT, such as 192.0.2.7:5600, base.example.org:5600 or [2001:db8::7]:5600", (words) => {
    const address = parseAddress(words);
    return address?.port ? address : undefined;
  }),
  key,
  name: z._default(
    text(`a name of 1 to ${MAX_NAME_BYTES} bytes`, (name) =>
      name && Buffer.byteLength(name) <= MAX_NAME_BYTES ? name : undefined,
    ),
    () => hostname().slice(0, MAX_NAME_BYTES) || "robot",
  ),
  codec: z._default(oneOf(CODECS), "ember"),
  ladder: z._default(oneOf(["classic", "wide"]), "wide"),
  rung: z.optional(numberSetting(LADDERS.wide[0], LADDERS.wide.at(-1)!)),
  mtu: z._default(numberSetting(MIN_MTU, 65_536, "whole number"), MAX_MTU),
  alertAbove: z.optional(
    text("a temperature below 382C, such as 50C, 122F or 323K, or bare counts below 65535", parseThreshold),
  ),
  thermalUnits: z.optional(oneOf(THERMAL_UNITS)),
  sourceLatencyMs: z._default(numberSetting(0, 10_000), 0),
});

export const receiverSettings = z.strictObject({
  listen: text("HOST:PORT, such as 0.0.0.0:5600 or [::]:5600", (words) =>
    parseAddress(words.replace(/^:?(?=\d+$)/, "0.0.0.0:")),
  ),
  key,
});

/** The size and format of raw frames, going in or coming out. */
export const shapeSettings = z.strictObject({
  size: z.optional(size),
  pixelFormat: z.optional(oneOf(PIXEL_FORMATS)),
});

export const sourceSettings = z.extend(shapeSettings, {
  fps: z.optional(fps),
  loop: z.optional(setting("true or false", (input) => (typeof input === "boolean" ? input : undefined))),
  telemetryRows: z.optional(numberSetting(0, 16, "whole number")),
});

export type SenderSettings = z.output<typeof senderSettings>;
export type ShapeSettings = z.output<typeof shapeSettings>;

/** Throws a "bad_option" error that names the first setting at fault, as `label` calls it. */
export function parseSettings<Settings>(
  schema: z.ZodMiniType<Settings>,
  input: unknown,
  label: (key: string) => string = (key) => key,
): Settings {
  const result = schema.safeParse(input, { reportInput: true });
  if (result.success) return result.data;
  const issue = result.error.issues[0]!;
  const name = String(issue.path[0] ?? "the options");
  if (issue.code === "unrecognized_keys")
    throw new EmberlinkError("bad_option", `there is no option "${label(issue.keys[0]!)}"`);
  // What was given as a key may be most of one, and messages end up in logs.
  const given = name === "key" || issue.input === undefined ? "" : `, not ${show(issue.input)}`;
  throw new EmberlinkError(
    "bad_option",
    `${label(name)} must be ${issue.code === "custom" ? issue.message : "an object"}${given}`,
  );
}

function show(input: unknown): string {
  return typeof input === "string" ? JSON.stringify(input) : inspect(input, { depth: 0, breakLength: Infinity });
}
