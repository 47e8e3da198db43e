import type { VNode } from "preact";
import { session } from "../page.js";
import type { RobotSummary, StopSummary } from "../robot-summaries.js";

function Step({ done, children }: { readonly done: boolean; readonly children: string }): VNode {
  return (
    <span class="stop-step" data-done={done}>
      {done ? "✓" : "○"} {children}
    </span>
  );
}

/** Whether the fleet view has every robot that Stop all is for. */
function listsAll(): boolean {
  const { cluster } = session.replica;
  return !cluster || (cluster.connected && cluster.robotsCurrent && cluster.unlisted === 0);
}

function describe(stops: readonly StopSummary[], alone: boolean, live: boolean): VNode {
  const confirmed = stops.filter(({ done }) => done).length;
  const known = alone ? stops[0]!.text : `Confirmed by ${confirmed} of them`;
  // Another viewer may have released it since.
  const text = live || confirmed === 0 ? known : "Was confirmed, not known now";
  return (
    <>
      <Step done>{alone ? "Stop sent" : `Stop sent to ${stops.length}`}</Step>
      <Step done={live && confirmed === stops.length && (alone || listsAll())}>{text}</Step>
    </>
  );
}

interface Props {
  readonly robots: readonly RobotSummary[];
  /** The page shows one robot, and not the fleet. */
  readonly alone: boolean;
}

/** Shows the state of the stop for the robot that is shown, or for all robots in the fleet view. */
export function StopState({ robots, alone }: Props): VNode | null {
  const { readOnly } = session.hello!;
  const stopped = robots.filter(({ stop }) => stop);
  const stops = stopped.map(({ stop }) => stop!);
  // Only a robot's own receiver releases it.
  const here = stopped.flatMap(({ local }) => local ?? []);
  // A release cannot wait for a link, so a robot that is out of reach keeps its stop.
  const reachable = here.filter(({ link }) => link === "up");
  const release = (): void => {
    for (const { name, stop } of reachable)
      session.send({ type: "release", robot: name, stop: stop!.id, madeAtMs: session.madeAtMs });
    const left = here.filter(({ link }) => link !== "up").map(({ name }) => name);
    if (left.length > 0) session.showNotice(`Not released, because the link is down: ${left.join(", ")}`);
  };
  const unsent = session.unsentStops.value.length > 0;
  if (!unsent && stops.length === 0) return null;
  const done = session.live && stops.every((stop) => stop.done) && (alone || listsAll());
  return (
    <div class="row stop">
      {/* On the far side from the stop button, so that a finger which misses that does not release. */}
      {!readOnly && session.hasRole("driver") && here.length > 0 && (
        <button type="button" disabled={!session.live || reachable.length === 0} onClick={release}>
          {alone ? "Release" : here.length < stops.length ? "Release here" : "Release all"}
        </button>
      )}
      <div class="stop-state" role="status" data-done={done}>
        {unsent && (
          <Step done={false}>{session.live ? "Stop not sent yet" : "Stop NOT sent: the receiver is gone"}</Step>
        )}
        {!unsent && stops.length > 0 && describe(stops, alone, session.live)}
      </div>
    </div>
  );
}
