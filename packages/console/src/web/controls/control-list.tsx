import type { VNode } from "preact";
import type { ControlRow, RobotRow } from "../messages.js";
import { controller, session } from "../page.js";
import type { Detail } from "../state-replica.js";
import { ControlHolder } from "../team/control-holder.js";
import { PadControl } from "./pad-control.js";
import { ValueControl } from "./value-control.js";

/** Pads come first, so that they are on the screen together with the stick that drives. */
function byPlace(a: ControlRow, b: ControlRow): number {
  return Number(b.control.kind === "pad") - Number(a.control.kind === "pad") || a.order - b.order;
}

/** Why none of the controls can be worked. */
function obstacleToAll(): string | undefined {
  const obstacle = controller.commandObstacle({ duringStop: true });
  if (obstacle || controller.mayCommand) return obstacle;
  return session.hasRole("driver") ? "Take control to use them" : "View only";
}

/** The robot's own controls. A robot that cannot be driven has its control lock here. */
export function ControlList({ robot, detail }: { readonly robot: RobotRow; readonly detail: Detail }): VNode {
  const obstacle = obstacleToAll();
  return (
    <section class="card controls" aria-label="Controls" data-holder={controller.holder}>
      <header>
        <h2>Controls</h2>
        {robot.drive ? <span class="muted">{obstacle}</span> : <ControlHolder robot={robot.name} />}
      </header>
      <ul>
        {[...detail.controls.values()].sort(byPlace).map((row) => {
          const { name, control } = row;
          const report = control.state === null ? undefined : detail.values.get(control.state);
          // A hold, a question or a waiting value must not outlive the declaration that it was meant for.
          const key = JSON.stringify([name, control]);
          return control.kind === "pad" ? (
            <PadControl key={key} row={{ ...row, control }} report={report} />
          ) : (
            <ValueControl key={key} row={{ ...row, control }} report={report} />
          );
        })}
      </ul>
    </section>
  );
}
