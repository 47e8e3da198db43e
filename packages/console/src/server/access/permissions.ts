import { EmberlinkError } from "@emberlink/protocol";
import type { ViewerMessage } from "../viewer-message.js";
import { hasRobot, hasRole, type Role, type User } from "./user.js";

/** The least role that may send each message. */
const LEAST_ROLE: Readonly<Record<ViewerMessage["type"], Role>> = {
  ping: "viewer",
  view: "viewer",
  got_update: "viewer",
  got_picture: "viewer",
  measure: "viewer",
  stop: "viewer",
  acknowledge: "driver",
  release: "driver",
  stream: "driver",
  transfer: "driver",
  cancel_transfer: "driver",
  take: "driver",
  ask: "driver",
  answer: "driver",
  seize: "admin",
  leave: "driver",
  halt: "driver",
  drive: "driver",
  use: "driver",
  pad: "driver",
  halt_pad: "driver",
  act: "admin",
};

/** Throws an `EmberlinkError` unless the user's role allows the message, and every robot that it names is the user's. */
export function checkPermission(user: User, message: ViewerMessage): void {
  const least = LEAST_ROLE[message.type];
  if (!hasRole(user, least))
    throw new EmberlinkError("not_allowed", `that takes the role ${least}, and yours is ${user.role}`);
  const named = [message, ...(message.type === "view" ? message.subscriptions : [])];
  for (const each of named) {
    if ("robot" in each && each.robot !== null && !hasRobot(user, each.robot))
      throw new EmberlinkError("not_allowed", `your link does not include the robot "${each.robot}"`);
  }
}
