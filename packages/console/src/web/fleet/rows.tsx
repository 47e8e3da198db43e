import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type RobotSummary, toneOf } from "../robot-summaries.js";
import { ConditionChip, Figures, Notes, Opener, RobotStop } from "./robot-parts.js";

/** Rows are drawn this far beyond the screen, so that scrolling and the Tab key find them there. */
const MARGIN_ROWS = 6;

/** One line for each robot, of which only those near the screen are drawn. `undefined` is an empty place. */
export function Rows({ robots }: { readonly robots: readonly (RobotSummary | undefined)[] }): VNode {
  const list = useRef<HTMLUListElement>(null);
  const [first, setFirst] = useState(0);
  const [count, setCount] = useState(0);
  const measure = (): void => {
    const { top } = list.current!.getBoundingClientRect();
    const rowPx = Number.parseFloat(getComputedStyle(list.current!).getPropertyValue("--row-height"));
    setFirst(Math.max(0, Math.floor(-top / rowPx) - MARGIN_ROWS));
    setCount(Math.ceil(innerHeight / rowPx) + 2 * MARGIN_ROWS);
  };
  useLayoutEffect(measure);
  useLayoutEffect(() => {
    addEventListener("scroll", measure, { passive: true });
    return () => removeEventListener("scroll", measure);
  }, []);
  return (
    <ul ref={list} class="robot-rows" style={{ "--rows": robots.length }}>
      {robots
        .slice(first, first + count)
        .map((robot, i) => robot && <Row key={robot.name} robot={robot} index={first + i} total={robots.length} />)}
    </ul>
  );
}

interface RowProps {
  readonly robot: RobotSummary;
  readonly index: number;
  readonly total: number;
}

function Row({ robot, index, total }: RowProps): VNode {
  return (
    <li
      class="robot-row"
      style={{ "--index": index }}
      aria-posinset={index + 1}
      aria-setsize={total}
      data-robot={robot.name}
      data-index={index}
      data-tone={toneOf(robot)}
      data-old={robot.peer?.old}
    >
      <Opener robot={robot}>
        <bdi class="robot-name" title={robot.name}>
          {robot.name || "No robot yet"}
        </bdi>
        <bdi class="robot-receiver" title={robot.receiver}>
          {robot.receiver}
        </bdi>
        <ConditionChip robot={robot} />
        <span class="row robot-notes">
          <Notes robot={robot} />
          <Figures robot={robot} />
        </span>
      </Opener>
      <RobotStop robot={robot} />
    </li>
  );
}
