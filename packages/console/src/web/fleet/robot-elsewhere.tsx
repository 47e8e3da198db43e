import type { VNode } from "preact";
import { session } from "../page.js";
import { ConditionChip, Figures, Notes, type RobotProps } from "./robot-parts.js";

/** Stands in for the page of a robot that is at another receiver. */
export function RobotElsewhere({ robot }: RobotProps): VNode {
  const address = session.addressOf(robot.name, robot.peer!);
  const receiver = <bdi>{robot.receiver}</bdi>;
  return (
    <section class="fleet card elsewhere" role="alert">
      <h2>
        <bdi>{robot.name}</bdi> is now at the receiver {receiver}
      </h2>
      <p>This page no longer shows or drives it, but can still stop it.</p>
      <p class="row">
        <ConditionChip robot={robot} />
        <Notes robot={robot} />
        <Figures robot={robot} />
      </p>
      {address ? (
        <a href={address}>Open it at {receiver}</a>
      ) : (
        <p class="muted">That receiver has not been heard, or has no console that this browser can reach.</p>
      )}
    </section>
  );
}
