import { orUndefined } from "@emberlink/protocol";
import * as z from "zod/mini";

const id = z.uint32();
const request = z.discriminatedUnion("op", [
  z.object({ op: z.literal("subscribe"), subscriptions: z.array(z.object({ id, channelId: id })) }),
  z.object({ op: z.literal("unsubscribe"), subscriptionIds: z.array(id) }),
]);
const ONLY_WATCHES = "this connection only watches, so it takes nothing but subscribe and unsubscribe";

export type ClientMessage = z.output<typeof request> | { readonly op: "refused"; readonly reason: string };

/** Never throws, and never repeats the client's text in a reason. */
export function parseClientMessage(data: Buffer, binary: boolean): ClientMessage {
  if (binary) return { op: "refused", reason: ONLY_WATCHES };
  const value: unknown = orUndefined(() => JSON.parse(data.toString()));
  const op = (value as { op?: unknown } | null | undefined)?.op;
  if (typeof op !== "string") return { op: "refused", reason: `a message must be a JSON object with an "op"` };
  if (op !== "subscribe" && op !== "unsubscribe") return { op: "refused", reason: ONLY_WATCHES };
  const form = op === "subscribe" ? `"subscriptions", each with an "id" and a "channelId"` : `"subscriptionIds"`;
  const reason = `${op} needs a list of ${form}, which are 32-bit whole numbers`;
  return request.safeParse(value).data ?? { op: "refused", reason };
}
