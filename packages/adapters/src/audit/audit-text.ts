import type { AuditEvent } from "@emberlink/link";

const MAX_DATA_LENGTH = 80;

type EventOf<Action> = Extract<AuditEvent, { action: Action }>;

const SIGN_OUT_TEXTS: Readonly<Record<EventOf<"sign_out">["reason"], string>> = {
  closed: "signed out",
  removed: "was removed, and signed out",
  expired: "was signed out, because the link expired",
};

/** How a user's control ended. Each follows the user's name. */
export const CONTROL_END_TEXTS: ReadonlyMap<string, string> = new Map<EventOf<"control_ended">["reason"], string>([
  ["left", "gave up control"],
  ["handed_over", "handed control over"],
  ["taken", "had control taken away"],
  ["away", "lost control by being away"],
  ["moved", "lost control as the robot moved to another receiver"],
  ["signed_out", "lost control by signing out"],
  ["closed", "lost control as the console closed"],
]);

/**
 * Says who did what, without naming the robot. `label` is that of a command's control. The text holds names as they
 * are, so escape it for where it is shown.
 */
export function auditText(event: AuditEvent, label?: string): string {
  return `${event.user ?? "a program"} ${actionText(event, label)}`;
}

/** A recording from a later release may have actions and reasons that this one has no words for. */
function actionText(event: AuditEvent, label: string | undefined): string {
  switch (event.action) {
    case "sign_in":
      return `signed in as ${event.role} from ${event.address}`;
    case "sign_out":
      return Object.hasOwn(SIGN_OUT_TEXTS, event.reason) ? SIGN_OUT_TEXTS[event.reason] : SIGN_OUT_TEXTS.closed;
    case "control_requested":
      return "asked for control";
    case "control_taken":
      return event.from === undefined ? "took control" : `got control from ${event.from}`;
    case "control_ended":
      return CONTROL_END_TEXTS.get(event.reason) ?? "lost control";
    case "stop":
      return event.robot === null ? "gave a stop to every robot" : "gave a stop";
    case "release":
      return "asked to release the stop";
    case "command": {
      const [name, data] = [label ?? event.name, JSON.stringify(event.data ?? null)];
      if (data === "null") return `used ${name}`;
      return `set ${name} to ${data.length > MAX_DATA_LENGTH ? `${data.slice(0, MAX_DATA_LENGTH)}...` : data}`;
    }
    case "acknowledge":
      return `acknowledged the alert ${event.name ?? event.id}`;
    case "stream": {
      const { name, paused, weight } = event;
      if (paused === undefined) return `gave the stream ${name} a weight of ${weight}`;
      return `${paused ? "paused" : "started"} the stream ${name}${weight === undefined ? "" : `, with a weight of ${weight}`}`;
    }
    case "snapshot":
      return `took a snapshot of ${event.stream}`;
    case "download":
      return `downloaded ${event.name}`;
    default:
      return `did ${(event as AuditEvent).action}`;
  }
}
