import type { AuditEvent } from "@emberlink/link";

const VIEWER_ACTIONS: ReadonlySet<string> = new Set<AuditEvent["action"]>(["sign_in", "sign_out", "stop"]);

/** Whether a mere viewer can cause such events, in any number. They must not crowd out the rest. */
export function isViewerAction({ action }: Pick<AuditEvent, "action">): boolean {
  return VIEWER_ACTIONS.has(action);
}
