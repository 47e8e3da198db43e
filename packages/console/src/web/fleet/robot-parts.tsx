// What a robot's tile and its row have in common.

import type { ComponentChildren, VNode } from "preact";
import { Chip } from "../banner.js";
import { duration, percent } from "../format.js";
import { session } from "../page.js";
import { downPaths } from "../paths.js";
import { isolated } from "../receivers.js";
import { type RobotSummary, titleOf } from "../robot-summaries.js";

export interface RobotProps {
  readonly robot: RobotSummary;
}

export function ConditionChip({ robot }: RobotProps): VNode {
  return <Chip tone={robot.condition.tone}>{titleOf(robot)}</Chip>;
}

export function Notes({ robot }: RobotProps): VNode {
  const { name, local, alerts, stop, notStored, lowBandwidth } = robot;
  const driver = session.hello!.user.named && session.replica.leases.find((lease) => lease.robot === name)?.user;
  return (
    <>
      {alerts > 0 && <span class="alert-count">{alerts === 1 ? "1 alert" : `${alerts} alerts`}</span>}
      {stop && <span class="warn">Stop: {stop.text}</span>}
      {notStored && <span class="warn">Not stored</span>}
      {lowBandwidth && <span class="warn">Low bandwidth</span>}
      {local &&
        downPaths(local).map(({ name }) => (
          <span key={name} class="warn">
            <bdi>{name}</bdi> down
          </span>
        ))}
      {driver && session.live && (
        <span class="clipped">
          <bdi>{driver}</bdi> has control
        </span>
      )}
    </>
  );
}

/** The link's figures, or the age of a row that is old. */
export function Figures({ robot: { figures, peer } }: RobotProps): VNode {
  if (peer?.old) return <span class="warn">{peer.ageMs === null ? "Not heard" : `${duration(peer.ageMs)} old`}</span>;
  const { roundTripMs = null, loss } = figures ?? {};
  const text = roundTripMs !== null && `${duration(roundTripMs)} round trip · ${percent(loss ?? 0)} loss`;
  return <span class="muted figures">{text}</span>;
}

/** Opens the robot, here or at its receiver. Without an address there, it is no link. */
export function Opener({ robot, children }: RobotProps & { readonly children: ComponentChildren }): VNode {
  const { name, peer } = robot;
  if (!peer) {
    return (
      <button type="button" class="robot-open" onClick={() => session.chosen.set(name)}>
        {children}
      </button>
    );
  }
  return (
    <a class="robot-open" href={session.addressOf(name, peer)}>
      {children}
    </a>
  );
}

/** It acts on a click and not on a touch, because a finger that scrolls the list may start on it. */
export function RobotStop({ robot: { name } }: RobotProps): VNode | null {
  if (!session.canStop || name === "") return null;
  const stop = (): void => {
    session.stop(name);
    session.showNotice(`Stopping ${isolated(name)}`);
  };
  return (
    <button type="button" class="robot-stop" aria-label={`Stop ${name}`} onClick={stop}>
      Stop
    </button>
  );
}
