import type * as z from "zod/mini";

/** Returns `undefined` unless the message is JSON of that shape. Anyone who may publish can have written it. */
export function readJson<Value>(message: { json(): unknown }, schema: z.ZodMiniType<Value>): Value | undefined {
  try {
    return schema.safeParse(message.json()).data;
  } catch {
    return undefined;
  }
}
