// Each setting's form, default and meaning, for flags, the config file, the library, `--help` and the reference pages.
// After a change, run `npm run reference` to write the pages again.

import { hostname } from "node:os";
import {
  CODECS,
  INPUT_FORMATS,
  MAX_FRAME,
  MAX_INPUT_BYTES,
  MAX_TELEMETRY_ROWS,
  PIXEL_FORMATS,
  parseThreshold,
  type Size,
  THERMAL_UNITS,
  withinFrameLimit,
} from "@emberlink/media";
import {
  EmberlinkError,
  KEY_BYTES,
  type Key,
  LADDERS,
  MAX_NAME_BYTES,
  MAX_ROBOTS,
  MAX_STREAMS,
  MAX_TOPICS,
  withFormerIds,
} from "@emberlink/protocol";
import * as z from "zod/mini";
import { formatAddress } from "../addresses/host-port.js";
import { documented, optional, withDefault } from "../schema/documentation.js";
import { parseSettings } from "../schema/validator.js";
import {
  byName,
  isSection,
  list,
  numberSetting,
  oneOf,
  onOrOff,
  path,
  readOnOrOff,
  setting,
  shortName,
  text,
  topicName,
} from "../schema/values.js";
import {
  consoleAddress,
  DEFAULT_CONSOLE,
  DEFAULT_FOXGLOVE,
  foxgloveAddress,
  listenAddress,
  mavlinkAddress,
  metricsAddress,
  receiverAddresses,
  remoteAddress,
  webOrigin,
} from "./addresses.js";
import { consoleTransportSettings } from "./console-transport.js";
import { encoderSettings } from "./encoders.js";
import { natsSettings } from "./nats.js";
import { pathSettings } from "./paths.js";
import { robotRules } from "./robot-rules.js";
import { MAX_VIDEO_OUTPUTS, videoDestination } from "./video-out.js";
import { webhookAddress } from "./webhook.js";

/** The size of the largest IP packet that is ever sent. */
export const MAX_MTU = 1280;
/** Leaves room for a report, and for a cell of any raw frame. */
const MIN_MTU = 400;
const MIN_FPS = 0.01;
const MAX_FPS = 240;

const folderOrOff = setting("a folder, or off", (input): string | false | undefined => {
  if (readOnOrOff(input) === false) return false;
  return (typeof input === "string" && input.trim()) || undefined;
});

const isKey = (input: unknown): input is Key => input instanceof Uint8Array && input.length === KEY_BYTES;
const areKeyIds = (ids: unknown): boolean => Array.isArray(ids) && ids.every((id) => /^[0-9a-f]{16}$/.test(id));
const key = setting(`the ${KEY_BYTES} bytes that readKey returns`, (input) =>
  isKey(input) && (input.old === undefined || isKey(input.old)) && areKeyIds(input.formerIds ?? [])
    ? withFormerIds(input, input.formerIds)
    : undefined,
);

const size = setting(
  `WIDTHxHEIGHT, such as 160x120, within the limit of ${MAX_FRAME.width}x${MAX_FRAME.height}`,
  (input): Size | undefined => {
    const given = input as Partial<Size> | null;
    const typed = typeof input === "string" ? input : `${given?.width}x${given?.height}`;
    const [width, height] = (/^\s*(\d+)\s*[x×*]\s*(\d+)\s*$/i.exec(typed) ?? []).slice(1).map(Number);
    return width && height && withinFrameLimit({ width, height }) ? { width, height } : undefined;
  },
);

const fps = text(`a number from ${MIN_FPS} to ${MAX_FPS}, such as 9, 29.97 or 30000/1001`, (typed) => {
  const [frames, seconds = 1, ...rest] = typed.split("/").map(Number);
  const value = frames! / seconds;
  return rest.length === 0 && seconds > 0 && value >= MIN_FPS && value <= MAX_FPS ? value : undefined;
});

const threshold = text(
  "a temperature below 382C, such as 50C, 122F or 323K, or bare counts below 65535",
  parseThreshold,
);

const latency = numberSetting(0, 10_000);

/** The settings of one camera. At the top level they apply to the first stream. */
const cameraSettings = {
  alertAbove: optional(threshold, "raise a hot-spot alert for any pixel above this"),
  thermalUnits: optional(oneOf(THERMAL_UNITS), "what 16-bit values are", "counts, or centikelvin for the walkthrough"),
  sourceLatencyMs: optional(latency, "the camera's own delay, which is added to each frame's age", "0"),
  depth: optional(onOrOff, "the frames are gray16le distances in millimetres, and 0 is no reading"),
};

/** The settings of a stream that can change while the sender runs. */
export const streamChange = z.strictObject({
  weight: optional(numberSetting(0.01, 100), "the stream's share of the rate that alerts and telemetry leave", "1"),
  paused: optional(onOrOff, "the stream sends nothing until it is resumed", "false"),
});

const streamSettings = z.strictObject({
  ...cameraSettings,
  codec: optional(oneOf(CODECS), "how this stream's frames are encoded", "the top-level codec"),
  encoder: optional(shortName, "what encodes this stream for the codec h264", "the top-level encoder"),
  ...streamChange.shape,
});

const stateSettings = {
  stateDir: optional(folderOrOff, "where stops and alerts are kept across restarts", "~/.local/state/emberlink"),
  stopFile: optional(path, "also keep stops in this file", "the socket's path plus .stop"),
};

export const senderSettings = z.strictObject({
  to: optional(
    receiverAddresses,
    "the receiver's address, or several with commas to fail over among; an IPv6 address goes in brackets",
  ),
  relay: optional(remoteAddress, "reach the receiver through this relay, in place of its address"),
  key,
  name: documented(
    z._default(shortName, () => hostname().slice(0, MAX_NAME_BYTES) || "robot"),
    { meaning: "what the receiver calls this robot", default: "the host's name" },
  ),
  codec: withDefault(oneOf(CODECS), "ember", "how frames are encoded"),
  ...encoderSettings.shape,
  ladder: withDefault(
    oneOf(["classic", "wide"]),
    "wide",
    "the rates to choose from: classic is 40 to 363 kbps, and wide is 10 kbps to 23 Mbps",
  ),
  rung: optional(
    numberSetting(LADDERS.wide[0], LADDERS.wide.at(-1)!),
    "for experiments: turn rate control off, and send this many strips a second",
  ),
  ...pathSettings.shape,
  mtu: withDefault(
    numberSetting(MIN_MTU, 65_536, "whole number"),
    MAX_MTU,
    `the largest IP packet to send; each path finds a lower limit by itself, and above ${MAX_MTU} it changes nothing`,
  ),
  ...cameraSettings,
  sourceLatencyMs: z._default(cameraSettings.sourceLatencyMs, 0),
  streams: byName(streamSettings, MAX_STREAMS),
  share: optional(folderOrOff, "let the operator list and fetch the files in this folder"),
  inbox: optional(folderOrOff, "let the operator put files in this folder"),
  ...stateSettings,
  mavlink: optional(mavlinkAddress, "listen here for the autopilot or its router"),
  mavlinkStop: withDefault(oneOf(["hold", "land", "return", "none"]), "hold", "what a stop commands the vehicle to do"),
  ...robotRules.shape,
});

const listenMeaning = "0.0.0.0:5600 or 5600 for IPv4, or [::]:5600 for both IPv4 and IPv6";

const operatorSettings = z.strictObject({
  listen: optional(listenAddress, listenMeaning),
  relay: optional(remoteAddress, "reach robots through this relay, with or without --listen"),
  ...stateSettings,
  mavlink: optional(mavlinkAddress, "exchange the vehicle's MAVLink with this ground station"),
});

export const receiverSettings = z.extend(operatorSettings, {
  key: z.optional(key),
  keys: z.optional(z.unknown()),
  mavlinkRobot: z.optional(shortName),
});

const fleetSettings = z.object({ keys: byName(key, Number.POSITIVE_INFINITY) });

export function parseOneKey(given: unknown): SenderSettings["key"] {
  return parseSettings(z.object({ key }), { key: given }).key;
}

/** Throws an `EmberlinkError` unless `given` holds keys by robot name, and few enough for one receiver. */
export function parseKeys(given: unknown): ReadonlyMap<string, Key> {
  if (!(given instanceof Map || isSection(given)))
    throw new EmberlinkError("bad_option", "keys must be an object or a Map of keys by name, as readKeys returns");
  const { keys } = parseSettings(fleetSettings, { keys: given });
  if (keys.size <= MAX_ROBOTS) return keys;
  throw new EmberlinkError(
    "too_many_robots",
    `there are ${keys.size} keys, and one receiver takes at most ${MAX_ROBOTS} robots; share them among several receivers`,
  );
}

/** The size and format of the raw frames that `recv` writes. */
const shapeSettings = z.strictObject({
  size: optional(size, "the size of --frames-out", "the source's"),
  pixelFormat: optional(oneOf(PIXEL_FORMATS), "the format of --frames-out", "the source's"),
});

export const sourceSettings = z.strictObject({
  size: optional(size, "the size of raw frames, or the size to scale images and video to"),
  pixelFormat: optional(oneOf(INPUT_FORMATS), "the format of the source's frames"),
  stride: optional(numberSetting(1, MAX_INPUT_BYTES, "whole number"), "the length of a raw row, with its padding"),
  fps: optional(fps, "the rate at which a file or folder plays"),
  loop: optional(onOrOff, "repeat a file or folder"),
  telemetryRows: optional(
    numberSetting(0, MAX_TELEMETRY_ROWS, "whole number"),
    "how many rows of a frame are not pixels",
    "a Lepton's, recognised by its size",
  ),
});

/** The options of `openSource`. */
export const openSourceSettings = z.extend(sourceSettings, { codec: z.optional(oneOf(["copy"])) });

const commandSource = {
  source: optional(path, "walkthrough, - for standard input, a file, a folder, /dev/videoN or a URL"),
  ...sourceSettings.shape,
  fallback: optional(path, "with the codec copy, a source to send by ember while the link cannot carry the H.264"),
};

const localInterfaces = {
  socket: optional(path, "exchange JSON lines with local programs on this Unix socket"),
  socketAccess: optional(oneOf(["owner", "group"]), "who may use the socket", "owner"),
  metrics: optional(metricsAddress, "serve /metrics here, for Prometheus"),
};

export const sendCommandSettings = z.extend(senderSettings, {
  key: documented(path, { meaning: "the key file from keygen; SIGHUP reads it again" }),
  ...localInterfaces,
  ...commandSource,
  streams: byName(z.extend(streamSettings, commandSource), MAX_STREAMS),
});

export const recvCommandSettings = z.extend(operatorSettings, {
  key: documented(path, {
    meaning: "the key file from keygen, or a folder of them for a fleet; SIGHUP reads it again",
  }),
  ...localInterfaces,
  events: optional(path, "append alerts, telemetry and status as JSON lines; - for standard output"),
  webhook: optional(webhookAddress, "post each alert's JSON line here, with retries"),
  ...natsSettings.shape,
  framesOut: optional(
    path,
    "write the raw picture each time it changes, to a new file or a FIFO; - for standard output",
  ),
  markStale: optional(onOrOff, "in --frames-out, hatch strips that may be over 2 s old, and keep writing as they age"),
  record: optional(path, "record all that is shown to this new MCAP file, or to a new one in this folder"),
  subscribe: optional(
    list(topicName, MAX_TOPICS),
    "make this topic of every robot cross with no client, as for --record; repeat it for several",
  ),
  console: optional(
    consoleAddress,
    `serve the operator's page, on ${formatAddress(DEFAULT_CONSOLE)} unless an address is given`,
  ),
  consoleTokenFile: optional(path, "keep the console's token here", "in ~/.local/state/emberlink"),
  ...consoleTransportSettings.shape,
  consoleEmbedOrigins: optional(list(webOrigin), "let a page at this address show a stream in an iframe"),
  foxglove: optional(
    foxgloveAddress,
    `serve Foxglove and Lichtblick, on ${formatAddress(DEFAULT_FOXGLOVE)} unless an address is given`,
  ),
  foxgloveOrigins: optional(list(webOrigin), "also let a viewer that is hosted at this address connect"),
  videoOut: optional(
    list(videoDestination, MAX_VIDEO_OUTPUTS),
    "send H.264 to a player at rtp://HOST:PORT, or to a server at rtsp://HOST/PATH; repeat it for several",
  ),
  robot: optional(shortName, "the robot for --frames-out, --video-out, --mavlink and the terminal"),
  stream: optional(shortName, "the stream for --frames-out, --video-out and the terminal", "the robot's first"),
  ...shapeSettings.shape,
});

export const relayCommandSettings = z.strictObject({
  listen: documented(listenAddress, { meaning: listenMeaning }),
  token: documented(path, { meaning: "a file from the token command, or a folder of them; SIGHUP reads it again" }),
});

export const commandSettings = { send: sendCommandSettings, recv: recvCommandSettings, relay: relayCommandSettings };

export type ReceiverSettings = z.output<typeof receiverSettings>;
export type SenderSettings = z.output<typeof senderSettings>;
export type StreamSettings = z.output<typeof streamSettings>;
export type ShapeSettings = z.output<typeof shapeSettings>;
export type RecvCommandSettings = z.output<typeof recvCommandSettings>;
