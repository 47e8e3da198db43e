import type { VNode } from "preact";
import { Chip } from "./banner.js";
import { StopButton } from "./drive/stop-button.js";
import { StopState } from "./drive/stop-state.js";
import { duration } from "./format.js";
import type { RobotRow } from "./messages.js";
import { session } from "./page.js";
import { downPaths } from "./paths.js";
import { inTrouble, type RobotSummary } from "./robot-summaries.js";

const LINKS = { up: ["good", "Link up"], lost: ["bad", "Link lost"], waiting: ["idle", "Waiting"] } as const;

function LinkChips({ robot }: { readonly robot: RobotRow }): VNode {
  const [tone, text] = LINKS[robot.link];
  // The header has no room for names, which the list of paths gives.
  const down = downPaths(robot).length;
  return (
    <>
      {down > 0 ? (
        <Chip tone="warn">{`${robot.paths.length - down} of ${robot.paths.length} paths up`}</Chip>
      ) : (
        <Chip tone={tone}>{robot.closeReason ? "Link closed" : text}</Chip>
      )}
      {robot.lowBandwidth && <Chip tone="warn">Low bandwidth</Chip>}
      {robot.roundTripMs !== null && <span class="muted round-trip">{duration(robot.roundTripMs)} round trip</span>}
    </>
  );
}

interface Props {
  readonly robots: readonly RobotSummary[];
  /** The robot that the page is about. */
  readonly robot: RobotSummary | undefined;
}

export function Header({ robots, robot }: Props): VNode {
  const { outage } = session;
  const { mode } = session.hello!;
  const count = robots.length;
  const troubled = robots.filter((each) => inTrouble(each) && each !== robot).length;
  const alerts = [...session.replica.alerts.values()].reduce((sum, { count }) => sum + count, 0);
  return (
    <header class="top">
      <div class="row top-items">
        <span class="row brand">
          <img src="icon.svg" alt="" />
          <span class="wide-only">Emberlink</span>
        </span>
        {mode !== "live" && <span class="mode-badge">{mode}</span>}
        {robot && count > 1 && (
          <button type="button" class="back" aria-label="All robots" onClick={() => session.chosen.set(null)}>
            ‹<span class="wide-only"> All robots</span>{" "}
            {session.live && troubled > 0 && <span class="alert-count">{troubled}</span>}
          </button>
        )}
        <h1>
          <bdi class="clipped">{robot ? robot.name || "No robot yet" : `${count} robots`}</bdi>
        </h1>
        {alerts > 0 && (
          <button
            type="button"
            class="alert-jump"
            aria-label={`Alerts: ${alerts}`}
            onClick={() => document.querySelector<HTMLElement>(".alerts")!.focus()}
          >
            <span class="wide-only">Alerts </span>
            <span class="alert-count">{alerts}</span>
          </button>
        )}
      </div>
      <div class="row top-status">
        <div class="row link-chips">
          {outage && <Chip tone="bad">{outage.title}</Chip>}
          {session.live && robot?.local && <LinkChips robot={robot.local} />}
          {session.live && !robot && troubled > 0 && <Chip tone="warn">{`${troubled} in trouble`}</Chip>}
        </div>
        <StopState robots={robot ? [robot] : robots} alone={robot !== undefined} />
      </div>
      {session.canStop && <StopButton forAll={!robot} />}
    </header>
  );
}
