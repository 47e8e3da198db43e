import type { VNode } from "preact";
import type { RobotRow } from "../messages.js";
import { controller, session } from "../page.js";
import { preferences, SPEEDS } from "../preferences.js";
import { ControlHolder } from "../team/control-holder.js";
import { gamepads } from "./inputs.js";
import { Pad } from "./pad.js";

const TOUCH = matchMedia("(pointer: coarse)");

export function DrivePanel({ robot }: { readonly robot: RobotRow }): VNode {
  const { holder, obstacle, fault, motion } = controller;
  const trouble = obstacle ?? (fault && `Halted: ${fault}. Press again to drive.`);
  const moving = motion.forward !== 0 || motion.turn !== 0;
  const hint =
    gamepads().length > 0 ? "Left stick, or W A S D" : TOUCH.matches ? "Hold an arrow to drive" : "W A S D or arrows";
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
          {trouble ?? (moving ? `Forward ${motion.forward} · turn ${motion.turn}` : hint)}
        </p>
        <Pad enabled={holder === "you" && !obstacle} />
      </div>
    </section>
  );
}
