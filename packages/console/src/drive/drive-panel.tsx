import type { VNode } from "preact";
import type { RobotRow } from "../messages.js";
import { preferences, SPEEDS } from "../preferences.js";
import { useSession } from "../use-session.js";
import type { Driver } from "./driver.js";
import { type Direction, gamepads, type Motion } from "./inputs.js";

const PAD: readonly (readonly [Direction, label: string, held: (motion: Motion) => boolean])[] = [
  ["forward", "▲", ({ forward }) => forward > 0],
  ["left", "◀", ({ turn }) => turn < 0],
  ["back", "▼", ({ forward }) => forward < 0],
  ["right", "▶", ({ turn }) => turn > 0],
];

const TOUCH = matchMedia("(pointer: coarse)");

interface Props {
  readonly driver: Driver;
  readonly robot: RobotRow;
}

/** For fingers. The keyboard has its own keys, so these are not among its stops. */
function Pad({ driver, enabled }: { readonly driver: Driver; readonly enabled: boolean }): VNode {
  const release = ({ pointerId }: PointerEvent): void => driver.release(`pointer ${pointerId}`);
  return (
    <div class="pad" data-enabled={enabled}>
      {PAD.map(([direction, label, held]) => (
        <button
          key={direction}
          type="button"
          tabIndex={-1}
          style={{ gridArea: direction }}
          aria-label={`Drive ${direction}`}
          aria-pressed={held(driver.motion)}
          onPointerDown={(event) => driver.press(`pointer ${event.pointerId}`, direction, event)}
          onPointerUp={release}
          onPointerLeave={release}
          onPointerCancel={release}
          onContextMenu={(event) => {
            // A long touch is how one drives, and asks for no menu.
            event.preventDefault();
            event.stopPropagation();
          }}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

export function DrivePanel({ driver, robot }: Props): VNode {
  const session = useSession();
  const { holder, obstacle, motion } = driver;
  const trouble = obstacle ?? session.mirror.seats.find((seat) => seat.robot === robot.name)?.trouble;
  const moving = motion.forward !== 0 || motion.turn !== 0;
  const hint =
    gamepads().length > 0 ? "Left stick, or W A S D" : TOUCH.matches ? "Hold an arrow to drive" : "W A S D or arrows";
  const who = { you: "You have control", other: "Another viewer has control", none: "Nobody has control" };
  return (
    <section class="card drive" aria-label="Drive" data-holder={holder}>
      <header>
        <h2>Drive</h2>
        <span class="drive-holder">{who[holder ?? "none"]}</span>
      </header>
      <div class="drive-body">
        <div class="drive-choices">
          <div class="row">
            <button
              type="button"
              class={holder === undefined ? "primary" : ""}
              disabled={holder === "other" || !session.live}
              onClick={() => session.send({ type: holder === "you" ? "leave" : "take", robot: robot.name })}
            >
              {holder === "you" ? "Give up control" : "Take control"}
            </button>
            <select
              aria-label="Speed"
              value={preferences.speed.value}
              onChange={({ currentTarget }) => session.prefer(preferences.speed, Number(currentTarget.value))}
            >
              {SPEEDS.map((speed) => (
                <option key={speed} value={speed}>
                  {100 * speed}%
                </option>
              ))}
            </select>
          </div>
          <p class={trouble ? "drive-state warn" : "drive-state muted"}>
            {trouble ?? (moving ? `Forward ${motion.forward} · turn ${motion.turn}` : hint)}
          </p>
        </div>
        <Pad driver={driver} enabled={holder === "you" && !obstacle} />
      </div>
    </section>
  );
}
