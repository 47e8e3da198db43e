import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { ReplayAction, ReplayState } from "../../../cli/src/replay/controls.js";
import type { PanelProps } from "../panel.js";
import { position, SeekBar } from "./seek-bar.js";
import "./replay.css";

const SKIP_MS = 10_000;
const WALL_CLOCK = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

/** A focused control keeps the keys that it has a use for. */
function useKeys(handlers: Readonly<Record<string, () => void>>): void {
  const latest = useRef(handlers);
  latest.current = handlers;
  useEffect(() => {
    const handle = (event: KeyboardEvent): void => {
      const { key, target, ctrlKey, metaKey, altKey } = event;
      const taken = key === " " && target instanceof HTMLButtonElement;
      const handler = latest.current[key.toLowerCase()];
      if (!handler || taken || ctrlKey || metaKey || altKey) return;
      event.preventDefault();
      handler();
    };
    addEventListener("keydown", handle);
    return () => removeEventListener("keydown", handle);
  }, []);
}

export function ReplayPanel({ state, act, nowMs }: PanelProps<ReplayState, ReplayAction>): VNode {
  const { file, startedAtMs, durationMs, closed, playing, speeds, command, dropouts } = state;
  const atMs = Math.min(durationMs, nowMs);
  const toggle = (): void => act({ type: playing ? "pause" : "play" });
  const seek = (toMs: number): void => act({ type: "seek", toMs });
  const [back, forward] = [(): void => seek(atMs - SKIP_MS), (): void => seek(atMs + SKIP_MS)];
  useKeys({ " ": toggle, k: toggle, j: back, l: forward });
  return (
    <section class="replay card" aria-label="Replay">
      <div class="row">
        <button type="button" class="replay-toggle" data-playing={playing} aria-keyshortcuts="Space K" onClick={toggle}>
          {playing ? "Pause" : "Play"}
        </button>
        <span class="segmented">
          <button type="button" aria-label="Back 10 seconds" aria-keyshortcuts="J" onClick={back}>
            −10 s
          </button>
          <button type="button" aria-label="Forward 10 seconds" aria-keyshortcuts="L" onClick={forward}>
            +10 s
          </button>
        </span>
        <SeekBar state={state} atMs={atMs} seek={seek} />
        <span class="replay-position">
          <b>{position(atMs, durationMs)}</b> <span class="muted">/ {position(durationMs, durationMs)}</span>
        </span>
        <fieldset class="segmented" aria-label="Speed">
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
      </div>
      <p class="row muted">
        <b class="replay-date">Not live. Recorded {WALL_CLOCK.format(startedAtMs + atMs)}</b>
        <bdi>{file}</bdi>
        {!closed && <span class="replay-caveat">cut short</span>}
        {dropouts.some(([fromMs, toMs]) => fromMs < atMs && atMs < toMs) && (
          <span class="replay-caveat">The receiver was paused here, and knew nothing of the link</span>
        )}
        {command && (
          <span class="replay-command row">
            Command to <bdi>{command.robot}</bdi> <bdi class="replay-command-text">{command.text}</bdi>
          </span>
        )}
      </p>
    </section>
  );
}
