import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { session } from "../page.js";
import { Thumbnail } from "../picture/picture-view.js";
import { type RobotSummary, toneOf } from "../robot-summaries.js";
import { useNearScreen } from "../use-near-screen.js";
import { ConditionChip, Figures, Notes, Opener, type RobotProps, RobotStop } from "./robot-parts.js";

interface TileProps extends RobotProps {
  readonly index: number;
}

function Head({ robot }: RobotProps): VNode {
  return (
    <span class="row">
      <bdi class="tile-name">{robot.name}</bdi>
      <ConditionChip robot={robot} />
    </span>
  );
}

function Foot({ robot }: RobotProps): VNode {
  return (
    <span class="row tile-foot">
      {robot.receiver && <bdi class="robot-receiver">{robot.receiver}</bdi>}
      <Notes robot={robot} />
      <Figures robot={robot} />
    </span>
  );
}

function LocalTile({ robot, index }: TileProps): VNode {
  const { name, streams } = robot.local!;
  // Only the tiles that can be seen are sent pictures, so a large fleet costs no more than a screenful.
  const tile = useRef<HTMLButtonElement>(null);
  const near = useNearScreen(tile);
  return (
    <button
      ref={tile}
      type="button"
      class="card tile"
      data-robot={name}
      data-index={index}
      data-tone={toneOf(robot)}
      onClick={() => session.chosen.set(name)}
    >
      <Head robot={robot} />
      {near ? <Thumbnail robot={name} stream={streams[0]?.name ?? ""} /> : <div class="thumbnail" />}
      <Foot robot={robot} />
    </button>
  );
}

function RemoteTile({ robot, index }: TileProps): VNode {
  const { name, consoleUrl, old } = robot.peer!;
  return (
    <div class="card tile" data-robot={robot.name} data-index={index} data-tone={toneOf(robot)} data-old={old}>
      <Opener robot={robot}>
        <Head robot={robot} />
        <span class="thumbnail muted">
          <span>
            {consoleUrl ? "Open at " : "No link to "}
            <bdi>{name}</bdi>
          </span>
        </span>
      </Opener>
      <div class="row">
        <Foot robot={robot} />
        <RobotStop robot={robot} />
      </div>
    </div>
  );
}

interface Props {
  /** `undefined` is an empty place. */
  readonly robots: readonly (RobotSummary | undefined)[];
  readonly few: boolean;
}

export function Tiles({ robots, few }: Props): VNode {
  return (
    <div class="tiles" data-few={few}>
      {robots.map((robot, index) => {
        if (!robot) return <div key={index} />;
        const Tile = robot.local ? LocalTile : RemoteTile;
        return <Tile key={`robot ${robot.name}`} robot={robot} index={index} />;
      })}
    </div>
  );
}
