import type { VNode } from "preact";
import type { RobotRow } from "../messages.js";
import { useSession } from "../use-session.js";
import { describeStop, hasTakenEffect } from "./stop-words.js";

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

/** What has become of the stop of the robot that is shown, or among the tiles of all. */
export function StopState({ robot }: { readonly robot: RobotRow | undefined }): VNode | null {
  const session = useSession();
  const { readOnly } = session.hello!;
  const stopped = (robot ? [robot] : [...session.mirror.robots.values()]).filter(({ stop }) => stop);
  const release = (): void =>
    session.send({ type: "release", robot: robot!.name, stop: robot!.stop!.id, madeAtMs: session.madeAtMs });
  const unsent = session.unsentStops.value.length > 0;
  if (!unsent && stopped.length === 0) return null;
  return (
    <div class="row stop">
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
      {!readOnly && robot?.stop && (
        <button type="button" disabled={!session.live || robot.link !== "up"} onClick={release}>
          Release
        </button>
      )}
    </div>
  );
}
