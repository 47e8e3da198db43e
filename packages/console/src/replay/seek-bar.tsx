import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { ReplayState } from "../../../cli/src/replay/controls.js";

/** An arrow key's step, which is a frame at 10 Hz. */
const STEP_MS = 100;
/** The thumb stays where it was put for this long, or it would jump back until the player had followed. */
const HOLD_MS = 600;

/** As M:SS.s, with hours if the recording has any. */
export function position(ms: number, durationMs: number): string {
  const [, hours, minutes, seconds] = /T(\d\d):(\d\d):(\d\d\.\d)/.exec(new Date(ms).toISOString())!;
  if (durationMs < 3_600_000) return `${Number(minutes)}:${seconds}`;
  return `${24 * Math.floor(ms / 86_400_000) + Number(hours)}:${minutes}:${seconds}`;
}

interface Props {
  readonly state: ReplayState;
  readonly atMs: number;
  seek(toMs: number): void;
}

export function SeekBar({ state: { durationMs, alertsAtMs, outages, dropouts }, atMs, seek }: Props): VNode {
  const [put, setPut] = useState<{ readonly toMs: number; readonly untilMs: number }>();
  const pressed = useRef(false);
  const shownMs = put && (pressed.current || performance.now() < put.untilMs) ? put.toMs : atMs;
  const share = (ms: number): string => `${(100 * ms) / durationMs}%`;
  const press = (down: boolean) => (): void => {
    pressed.current = down;
    if (down) setPut(undefined);
  };
  return (
    <div class="seek-bar">
      <div class="seek-track" aria-hidden="true">
        <i class="seek-played" style={{ width: share(shownMs) }} />
        {[...outages, ...dropouts].map(([fromMs, toMs]) => (
          <i
            key={`${fromMs} ${toMs}`}
            class="seek-outage"
            style={{ left: share(fromMs), width: share(toMs - fromMs) }}
          />
        ))}
        {alertsAtMs.map((ms) => (
          <i key={`alert ${ms}`} class="seek-alert" style={{ left: share(ms) }} />
        ))}
      </div>
      <input
        type="range"
        aria-label="Position"
        aria-valuetext={position(shownMs, durationMs)}
        title="Triangles mark alerts, and red stripes outages"
        min={0}
        max={STEP_MS * Math.ceil(durationMs / STEP_MS)}
        step={STEP_MS}
        value={shownMs}
        onPointerDown={press(true)}
        onPointerUp={press(false)}
        onPointerCancel={press(false)}
        onInput={({ currentTarget: { valueAsNumber: toMs } }) => {
          setPut({ toMs, untilMs: performance.now() + HOLD_MS });
          seek(toMs);
        }}
      />
    </div>
  );
}
