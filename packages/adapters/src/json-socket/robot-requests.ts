// The lines by which a program sends something to a robot. Each function returns the reply. `madeAtMs` is on the
// monotonic clock, and stands in place of the line's own.

import { audit, type CommandOptions, type MessageOptions, type Receiver, type ReleaseOptions } from "@emberlink/link";
import type { Request } from "./client-connection.js";
import { fieldsOf } from "./fields.js";

export type Addressed<Fields> = Fields & { readonly robot: string; readonly data?: unknown };

export function sendCommand(
  receiver: Receiver,
  request: Request,
  madeAtMs: number | undefined,
  origin: string,
): object {
  const known = ["robot", "name", "data", "budgetMs", "madeAtMs", "pictureAgeMaxMs", "heldMs"] as const;
  const { robot, name, data, ...options } = fieldsOf<Addressed<CommandOptions & { name: string }>>(request, known);
  return { type: "accepted", id: receiver.command(robot, name, data, { ...options, madeAtMs, origin }), name };
}

export function sendRelease(receiver: Receiver, request: Request, madeAtMs: number | undefined): object {
  const known = ["robot", "stop", "budgetMs", "madeAtMs"] as const;
  const { robot, stop, budgetMs } = fieldsOf<Addressed<ReleaseOptions & { stop: string }>>(request, known);
  const id = receiver.release(robot, stop, { budgetMs, madeAtMs });
  audit(receiver, { action: "release", stop, id, robot, user: null });
  return { type: "accepted", id };
}

export function sendMessage(receiver: Receiver, request: Request, madeAtMs: number | undefined): object {
  const known = ["robot", "tag", "data", "priority", "budgetMs", "madeAtMs"] as const;
  const { robot, tag, data, ...options } = fieldsOf<Addressed<MessageOptions & { tag: string }>>(request, known);
  return { type: "accepted", id: receiver.message(robot, tag, data, { ...options, madeAtMs }), tag };
}
