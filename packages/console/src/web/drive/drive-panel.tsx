import type { VNode } from "preact";
import type { RobotRow } from "../messages.js";
import { controller, session } from "../page.js";
import { preferences, SPEEDS } from "../preferences.js";
import { ControlHolder } from "../team/control-holder.js";
import { Arrows } from "./arrows.js";
import { gamepads, isCentred } from "./inputs.js";
import { Stick } from "./stick.js";

const TOUCH = matchMedia("(any-pointer: coarse)");

export function DrivePanel({ robot }: { readonly robot: RobotRow }): VNode {
  const { holder, obstacle, drive } = controller;
  const { fault, axes } = drive;
  const trouble = obstacle ?? (fault && `Halted: ${fault}. Press again to drive.`);
  const enabled = holder === "you" && !obstacle;
  const hint =
    gamepads().length > 0 ? "Left stick, or W A S D" : TOUCH.matches ? "Push the stick to drive" : "W A S D or arrows";
  return (
    <section class="card drive" aria-label="Drive" data-holder={holder}>
      <header>
        <h2>Drive</h2>
        <ControlHolder robot={robot.name} />
      </header>
      <div class="drive-body" hidden={!session.hasRole("driver")}>
        <fieldset class="segmented" aria-label="Speed">
          {SPEEDS.map((speed) => (
            <button
              key={speed}
              type="button"
              aria-pressed={speed === preferences.speed.value}
              onClick={() => session.prefer(preferences.speed, speed)}
            >
              {100 * speed}%
            </button>
          ))}
        </fieldset>
        <p class={`row drive-state ${trouble ? "warn" : "muted"}`}>
          {trouble ?? (isCentred(axes) ? hint : `Forward ${axes.y} · turn ${axes.x}`)}
        </p>
        {TOUCH.matches ? <Stick hold={drive} label="Drive stick" enabled={enabled} /> : <Arrows enabled={enabled} />}
      </div>
    </section>
  );
}
