// The messages of a transfer. They are the same on a byte stream and on the operator's socket.

import { MAX_FRAME, PIXEL_FORMATS, THERMAL_UNITS } from "@emberlink/media";
import { EmberlinkError, MAX_NAME_BYTES } from "@emberlink/protocol";
import * as z from "zod/mini";

export const MAX_FILE_BYTES = 2 ** 32;
export const MAX_CHUNK_BYTES = 64 << 10;
/** A smaller chunk shows progress sooner on a slow link, and costs more system calls on a fast one. */
export const CHUNK_BYTES = 16 << 10;
/** A put may be this far ahead of the robot's last `progress`. */
export const PUT_WINDOW_BYTES = 2 << 20;
export const MAX_ENTRIES = 10_000;
const MAX_LABEL_LENGTH = 256;

const count = z.int().check(z.minimum(0));
const label = z.string().check(z.maxLength(MAX_LABEL_LENGTH));
const streamName = z.string().check(z.maxLength(MAX_NAME_BYTES));
const side = z.int().check(z.minimum(1), z.maximum(MAX_FRAME.width));
const message = <Type extends string, Shape extends z.core.$ZodLooseShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });

const entry = z.object({
  name: label,
  type: z.enum(["file", "folder"]),
  size: z.nullable(count),
  modifiedAtMs: z.number(),
});

const MESSAGE = z.discriminatedUnion("type", [
  message("list", { folder: z.optional(z.string()) }),
  message("get", { name: z.string(), offset: z.optional(count), version: z.optional(label) }),
  message("put", {
    name: z.string(),
    size: count,
    version: label,
    source: z.optional(label),
    replace: z.optional(z.boolean()),
  }),
  message("snapshot", { stream: z.optional(streamName) }),
  message("entries", { entries: z.array(entry) }),
  message("listed", { truncated: z.boolean() }),
  message("file", { size: count.check(z.maximum(MAX_FILE_BYTES)), version: label }),
  message("progress", { offset: count }),
  message("end", { sha256: z.string().check(z.regex(/^[\da-f]{64}$/)) }),
  message("stored", {}),
  message("frame", {
    stream: streamName,
    width: side,
    height: side,
    pixelFormat: z.enum(PIXEL_FORMATS),
    thermalUnits: z.enum(THERMAL_UNITS),
    depth: z.boolean(),
    stamp: z.nullable(z.object({ sec: z.int(), nanosec: count })),
    frameId: z.nullable(label),
  }),
  message("error", {
    code: z.enum([
      "bad_input",
      "too_large",
      "not_allowed",
      "not_found",
      "unknown_stream",
      "file_exists",
      "file_changed",
      "disk_full",
      "open_failed",
    ]),
    message: z.string(),
  }),
]);

export type Message = z.output<typeof MESSAGE> | { readonly type: "chunk"; readonly data: Uint8Array };
export type MessageOf<Type extends Message["type"]> = Extract<Message, { type: Type }>;
export type TransferRequest = MessageOf<"list" | "get" | "put" | "snapshot">;

/** One request and its replies. */
export interface Exchange {
  /** It never waits, so the caller must bound what it sends. */
  send(message: Message): void;
  /** Rejects with the other end's refusal, or with the reason of `ended`. One call may wait at a time. */
  receive(): Promise<Message>;
  /** Its reason is the caller's own, or else an `EmberlinkError` with the code "interrupted". */
  readonly ended: AbortSignal;
  close(): void;
}

/** Sends a request to the robot. The exchange ends when `signal` aborts. */
export type OpenExchange = (request: TransferRequest, signal: AbortSignal | undefined) => Exchange | Promise<Exchange>;

/** Throws an `EmberlinkError` that names the field that is wrong. */
export function parseMessage(value: unknown): Message {
  const { data, error } = MESSAGE.safeParse(value);
  if (data) return data;
  const [issue] = error.issues;
  const wanted = issue?.code === "invalid_type" ? `must be of the type ${issue.expected}` : "is out of bounds";
  throw new EmberlinkError("bad_input", `a transfer's "${issue!.path.join(".") || "message"}" ${wanted}`);
}

/** Returns the next message, which must have one of these types. */
export async function receiveOneOf<Type extends Message["type"]>(
  exchange: Exchange,
  ...types: readonly Type[]
): Promise<MessageOf<Type>> {
  const received = await exchange.receive();
  if (types.some((type) => type === received.type)) return received as MessageOf<Type>;
  throw new EmberlinkError("bad_input", `a transfer had "${received.type}" where "${types.join('" or "')}" was due`);
}
