// What the page sends to the server. The page compiles against these types, so this file uses nothing of Node.

import { EmberlinkError, MAX_NAME_BYTES, MAX_ROBOTS, MAX_STREAMS } from "@emberlink/protocol";
import * as z from "zod/mini";
import { transferMessages } from "./files/transfer-messages.js";

/** The most entries of one alert group that an update carries, and so that a viewer can acknowledge at once. */
export const MAX_ENTRIES = 50;
/** A tile for each robot, and twice a robot's streams for the one that is shown in full. */
const MAX_SUBSCRIPTIONS = MAX_ROBOTS + 2 * MAX_STREAMS;

const name = z.string().check(z.maxLength(MAX_NAME_BYTES));
const axis = z.number().check(z.gte(-1), z.lte(1));
/** The time from a message's arrival until the page confirms it, which is no part of the round trip. */
const heldMs = z.number().check(z.gte(0));
/** `small` is for a tile, which gets fewer and smaller pictures. Under a new `id`, the pictures start afresh. */
const subscription = z.object({ id: z.int(), robot: name, stream: name, small: z.boolean() });
/** When a command was given, and the age of the picture that its user saw. */
const given = { madeAtMs: z.number(), pictureAgeMaxMs: z.nullable(z.number().check(z.gte(0))) };
const pointer = z.object({ x: z.int().check(z.gte(0)), y: z.int().check(z.gte(0)) });

const viewerMessage = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ping"), sentAtMs: z.number(), visible: z.boolean() }),
  // The server sends no update or picture before the first `view`. The id in `viewer` survives a reload.
  z.object({
    type: z.literal("view"),
    viewer: name,
    robot: z.nullable(name),
    subscriptions: z.array(subscription).check(z.maxLength(MAX_SUBSCRIPTIONS)),
  }),
  z.object({ type: z.literal("got_update"), heldMs }),
  z.object({ type: z.literal("got_picture"), heldMs }),
  // A subscription's pictures then carry readings, as 16-bit ones always do, and the value of the pixel `at`.
  z.object({ type: z.literal("measure"), id: z.int(), at: z.optional(pointer) }),
  // `entries` has the `last` of each entry that the viewer has seen.
  z.object({
    type: z.literal("acknowledge"),
    key: z.string(),
    entries: z.array(z.int()).check(z.maxLength(MAX_ENTRIES)),
  }),
  z.object({ type: z.literal(["take", "ask", "seize", "leave", "halt"]), robot: name }),
  z.object({ type: z.literal("answer"), robot: name, request: z.int(), granted: z.boolean() }),
  // `gesture` stays the same while any control is held. Once the server has ended a gesture, it drops the rest of it.
  z.object({
    type: z.literal("drive"),
    robot: name,
    gesture: z.int(),
    forward: axis,
    turn: axis,
    ...given,
  }),
  z.object({ type: z.literal("pad"), robot: name, name, gesture: z.int(), x: axis, y: axis, ...given }),
  z.object({ type: z.literal("halt_pad"), robot: name, name }),
  // One use of a control other than a pad. The page never repeats it.
  z.object({
    type: z.literal("use"),
    robot: name,
    name,
    value: z.union([z.null(), z.boolean(), z.number(), name]),
    confirmed: z.boolean(),
    ...given,
  }),
  z.object({ type: z.literal("stop"), robot: z.nullable(name) }),
  z.object({ type: z.literal("release"), robot: name, stop: name, madeAtMs: z.number() }),
  z.object({
    type: z.literal("stream"),
    robot: name,
    name,
    change: z.object({ weight: z.optional(z.number()), paused: z.optional(z.boolean()) }),
  }),
  ...transferMessages,
  z.object({ type: z.literal("act"), action: z.unknown() }),
]);

export type Pointer = z.infer<typeof pointer>;
export type Subscription = z.infer<typeof subscription>;
export type ViewerMessage = z.infer<typeof viewerMessage>;

/** Throws an `EmberlinkError` for what the page would never send. */
export function parseViewerMessage(text: string): ViewerMessage {
  try {
    return viewerMessage.parse(JSON.parse(text));
  } catch (cause) {
    throw new EmberlinkError("bad_input", "the console did not understand a message; reload the page", { cause });
  }
}
