import type { VNode } from "preact";
import type { RobotRow } from "../messages.js";
import { session } from "../page.js";
import { describeStop, hasTakenEffect } from "./stop-text.js";

function Step({ done, children }: { readonly done: boolean; readonly children: string }): VNode {
  return (
    <span class="stop-step" data-done={done}>
      {done ? "✓" : "○"} {children}
    </span>
  );
}

function describe(stopped: readonly RobotRow[], alone: boolean, live: boolean): VNode {
  const confirmed = stopped.filter(({ stop }) => hasTakenEffect(stop!)).length;
  const known = alone ? describeStop(stopped[0]!.stop!) : `Confirmed by ${confirmed} of them`;
  // Another viewer may have released it since.
  const text = live || confirmed === 0 ? known : "Was confirmed, not known now";
  return (
    <>
      <Step done>{alone ? "Stop sent" : `Stop sent to ${stopped.length}`}</Step>
      <Step done={live && confirmed === stopped.length}>{text}</Step>
    </>
  );
}

/** Shows the state of the stop for the robot that is shown, or for all robots in the fleet view. */
export function StopState({ robot }: { readonly robot: RobotRow | undefined }): VNode | null {
  const { readOnly } = session.hello!;
  const stopped = (robot ? [robot] : [...session.replica.robots.values()]).filter(({ stop }) => stop);
  // A release cannot wait for a link, so a robot that is out of reach keeps its stop.
  const reachable = stopped.filter(({ link }) => link === "up");
  const release = (): void => {
    for (const { name, stop } of reachable)
      session.send({ type: "release", robot: name, stop: stop!.id, madeAtMs: session.madeAtMs });
    const left = stopped.filter((each) => !reachable.includes(each)).map(({ name }) => name);
    if (left.length > 0) session.showNotice(`Not released, because the link is down: ${left.join(", ")}`);
  };
  const unsent = session.unsentStops.value.length > 0;
  if (!unsent && stopped.length === 0) return null;
  return (
    <div class="row stop">
      {/* On the far side from the stop button, so that a finger which misses that does not release. */}
      {!readOnly && session.hasRole("driver") && stopped.length > 0 && (
        <button type="button" disabled={!session.live || reachable.length === 0} onClick={release}>
          {robot ? "Release" : "Release all"}
        </button>
      )}
      <div
        class="stop-state"
        role="status"
        data-done={session.live && stopped.every(({ stop }) => hasTakenEffect(stop!))}
      >
        {unsent && (
          <Step done={false}>{session.live ? "Stop not sent yet" : "Stop NOT sent: the receiver is gone"}</Step>
        )}
        {!unsent && stopped.length > 0 && describe(stopped, robot !== undefined, session.live)}
      </div>
    </div>
  );
}
