import type { VNode } from "preact";
import type { ReplayAction, ReplayState } from "../messages.js";
import { session } from "../page.js";
import type { PanelProps } from "../panel.js";
import { position } from "./position.js";
import { SeekBar, STEP_MS } from "./seek-bar.js";
import { useKeys } from "./use-keys.js";
import "./replay.css";

const SKIP_MS = 10_000;
const WALL_CLOCK = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

/** The replay's controls. Their height does not change as it plays, so nothing below them moves. */
export function ReplayPanel({ state, act }: PanelProps<ReplayState, ReplayAction>): VNode {
  const { robot, nowMs: atMs } = session;
  const { durationMs, playing, speeds } = state;
  const skip = (byMs: number) => (): void => act({ type: "skip", byMs });
  const toAlert = (type: "next_alert" | "previous_alert") => (): void => act({ type, robot: robot ?? null });
  const nextSpeed = speeds[(speeds.indexOf(state.speed) + 1) % speeds.length]!;
  const toggle = ({ repeat }: KeyboardEvent): void => (repeat ? undefined : act({ type: "toggle" }));
  useKeys({
    " ": toggle,
    k: toggle,
    j: skip(-SKIP_MS),
    l: skip(SKIP_MS),
    arrowleft: skip(-STEP_MS),
    arrowright: skip(STEP_MS),
    n: toAlert("next_alert"),
    p: toAlert("previous_alert"),
  });
  return (
    <section class="replay card" aria-label="Replay">
      <div class="row replay-controls">
        <button
          type="button"
          class="replay-toggle"
          data-playing={playing}
          aria-keyshortcuts="Space K"
          onClick={() => act({ type: playing ? "pause" : "play" })}
        >
          {playing ? "Pause" : "Play"}
        </button>
        <span class="segmented">
          <button type="button" aria-label="Back 10 seconds" aria-keyshortcuts="J" onClick={skip(-SKIP_MS)}>
            −10 s
          </button>
          <button type="button" aria-label="Forward 10 seconds" aria-keyshortcuts="L" onClick={skip(SKIP_MS)}>
            +10 s
          </button>
        </span>
        <button type="button" aria-label="Next alert" aria-keyshortcuts="N" onClick={toAlert("next_alert")}>
          Alert ›
        </button>
        <div class="row replay-seek">
          <SeekBar state={state} act={act} />
          <span class="replay-position">
            <b>{position(atMs, durationMs)}</b> <span class="muted">/ {position(durationMs, durationMs)}</span>
          </span>
        </div>
        <fieldset class="segmented replay-speeds" aria-label="Speed">
          {speeds.map((speed) => (
            <button
              key={speed}
              type="button"
              aria-pressed={speed === state.speed}
              onClick={() => act({ type: "speed", speed })}
            >
              {speed}×
            </button>
          ))}
        </fieldset>
        <button
          type="button"
          class="replay-next-speed"
          aria-label={`Speed ${state.speed}, change to ${nextSpeed}`}
          onClick={() => act({ type: "speed", speed: nextSpeed })}
        >
          {state.speed}×
        </button>
      </div>
      <Moment state={state} atMs={atMs} />
    </section>
  );
}

/** When this was recorded, who had control, and the command that had just been given. */
function Moment({ state, atMs }: { readonly state: ReplayState; readonly atMs: number }): VNode {
  const { file, startedAtMs, closed, command, holder, dropouts } = state;
  const receiverPaused = dropouts.some(([fromMs, toMs]) => fromMs < atMs && atMs < toMs);
  return (
    <div class="replay-moment muted">
      <p class="row">
        <b class="replay-date">Not live. Recorded {WALL_CLOCK.format(startedAtMs + atMs)}</b>
        <bdi>{file}</bdi>
        {!closed && <span class="replay-caveat">cut short</span>}
      </p>
      {receiverPaused ? (
        <p class="replay-caveat">The receiver was paused, and knew nothing of the link</p>
      ) : (
        <p class="replay-command row" data-tone={command?.tone}>
          {holder && (
            <span class="replay-holder">
              <bdi class="clipped">{holder.user}</bdi> had control
              {session.robot === undefined && !command && (
                <>
                  {" "}
                  of <bdi class="clipped">{holder.robot}</bdi>
                </>
              )}
            </span>
          )}
          {command && (
            <>
              <bdi class="clipped">
                To <bdi>{command.robot}</bdi>: <bdi class="replay-command-text">{command.text}</bdi>
              </bdi>
              <b class="replay-outcome">{command.outcome}</b>
            </>
          )}
        </p>
      )}
    </div>
  );
}
