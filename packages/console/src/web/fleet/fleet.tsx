import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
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
import { useTapGuard } from "./use-tap-guard.js";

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
  const few = robots.length <= 6;
  // A replay's panel and two rows of tiles fill the window.
  const hasBar = search !== "" || !few || session.hello!.mode !== "replay";
  const list = useRef<HTMLDivElement>(null);
  const order = useMemo(() => new SteadyOrder(), [search]);
  const held = usePointerHold(list);
  const shown = order.follow(found, { held, paced: found.length > SMALL_FLEET }, performance.now());
  const dropMisplacedTap = useTapGuard(list, order);
  const section = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (search && section.current!.getBoundingClientRect().top < 0) section.current!.scrollIntoView();
  }, [search]);
  return (
    <section ref={section} class="fleet column" aria-label="Robots">
      {hasBar && <FleetBar found={found.length} total={robots.length} />}
      {trouble && <Banner condition={trouble} />}
      {shown.length === 0 && (
        <p class="muted">{robots.length > 0 ? "No robot matches the search." : "There are no robots to show."}</p>
      )}
      <div ref={list} onClickCapture={dropMisplacedTap}>
        {replica.cluster && robots.length > SMALL_FLEET ? <Rows robots={shown} /> : <Tiles robots={shown} few={few} />}
      </div>
      <Unconfirmed robots={robots} />
    </section>
  );
}
