import { EmberlinkError } from "@emberlink/protocol";
import { elapsedSince, monotonicMs } from "../runtime/clock.js";
import type { OperatorCommandEvent } from "./events.js";
import type { RobotSession } from "./robot-session.js";
import type { CommandOptions } from "./types.js";

/** About three days, which is the most that four bytes on the wire hold. */
const MAX_HELD_MS = 2 ** 28 - 2;

/** Queues a command, together with the age of the picture that the operator saw when giving it. */
export function issueCommand(
  session: RobotSession,
  { robot, name, json }: { robot: string; name: string; json: string },
  options: CommandOptions,
  nowMs: number,
): OperatorCommandEvent {
  const { channels } = session.endpoint;
  const madeAtMs = nowMs - elapsedSince(options.madeAtMs);
  const pictureAgeMaxMsOf = (stream: string | undefined): number | undefined =>
    olderPicture(session.pictureAgeMaxMsAt(stream, madeAtMs), options.pictureAgeMaxMs);
  const heldMs = checkHeld(options.heldMs);
  const command = { name, json, madeAtMs, pictureAgeMaxMsOf, budgetMs: options.budgetMs, heldMs };
  return {
    type: "command",
    robot,
    id: channels.command(robot, command, nowMs),
    name,
    data: JSON.parse(json),
    ageMs: Math.round(nowMs - madeAtMs),
    pictureAgeMaxMs: pictureAgeMaxMsOf(channels.commands.outbox.streamOf(name)) ?? null,
    ...(options.origin !== undefined && { origin: options.origin }),
    monotonicMs: Math.floor(monotonicMs()),
  };
}

function checkHeld(heldMs: number | undefined): number | undefined {
  if (heldMs === undefined) return undefined;
  if (typeof heldMs === "number" && heldMs >= 0) return Math.min(MAX_HELD_MS, Math.ceil(heldMs));
  throw new EmberlinkError("bad_input", "heldMs must be a number of milliseconds from 0 up");
}

/** The caller's display can lag behind the receiver's picture but never lead it, so the greater age counts. */
function olderPicture(ownMs: number | undefined, givenMs: number | null = 0): number | undefined {
  if (givenMs !== null && !(Number.isFinite(givenMs) && givenMs >= 0))
    throw new EmberlinkError("bad_input", "pictureAgeMaxMs must be a number from 0 up, or null for no picture");
  if (ownMs === undefined || givenMs === null) return undefined;
  return Math.min(2 ** 32, Math.max(ownMs, Math.ceil(givenMs)));
}
