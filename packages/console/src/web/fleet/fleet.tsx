import type { VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { SMALL_FLEET } from "../../server/limits.js";
import { Banner } from "../banner.js";
import { wrongKey } from "../condition.js";
import { session } from "../page.js";
import type { RobotSummary } from "../robot-summaries.js";
import { usePointerHold } from "../use-pointer-hold.js";
import { FleetBar } from "./fleet-bar.js";
import { Rows } from "./rows.js";
import { SteadyOrder } from "./steady-order.js";
import { Tiles } from "./tiles.js";
import { Unconfirmed } from "./unconfirmed.js";

interface Props {
  /** Worst first. */
  readonly robots: readonly RobotSummary[];
  /** Those that the search finds. */
  readonly found: readonly RobotSummary[];
}

export function Fleet({ robots, found }: Props): VNode {
  const { replica, search } = session;
  const unknownKeyFrom = [...replica.robots.values()].find((robot) => robot.unknownKeyFrom !== null)?.unknownKeyFrom;
  const trouble = session.outage ?? (unknownKeyFrom && wrongKey(unknownKeyFrom));
  const list = useRef<HTMLDivElement>(null);
  const order = useMemo(() => new SteadyOrder(), [search]);
  const held = usePointerHold(list);
  const shown = order.follow(found, { held, paced: found.length > SMALL_FLEET }, performance.now());
  // Nothing tells of a finger before it lands, so its tap is dropped if it was meant for another robot. A stop never is.
  const dropMisplacedTap = (click: MouseEvent): void => {
    const target = click.target as Element;
    const index = target.closest<HTMLElement>("[data-index]")?.dataset.index;
    if (click.detail === 0 || target.closest(".robot-stop") || !order.hasJustMoved(Number(index), click.timeStamp))
      return;
    if (!matchMedia("(hover: none)").matches) return;
    click.preventDefault();
    click.stopPropagation();
  };
  return (
    <section class="fleet column" aria-label="Robots">
      {(robots.length > 0 || replica.cluster || search) && <FleetBar found={found.length} total={robots.length} />}
      {trouble && <Banner condition={trouble} />}
      {shown.length === 0 && (
        <p class="muted">{robots.length > 0 ? "No robot matches the search." : "There are no robots to show."}</p>
      )}
      <div ref={list} onClickCapture={dropMisplacedTap}>
        {replica.cluster && robots.length > SMALL_FLEET ? (
          <Rows robots={shown} />
        ) : (
          <Tiles robots={shown} few={robots.length <= 6} />
        )}
      </div>
      <Unconfirmed robots={robots} />
    </section>
  );
}
