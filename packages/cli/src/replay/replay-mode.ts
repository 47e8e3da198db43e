import type { ConsoleMode } from "@emberlink/link/console";
import { EmberlinkError } from "@emberlink/protocol";
import * as z from "zod/mini";
import type { ReplayAction, ReplayState } from "./controls.js";
import type { Player } from "./player.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 16];

const replayAction: z.ZodMiniType<ReplayAction> = z.union([
  z.object({ type: z.enum(["play", "pause"]) }),
  z.object({ type: z.literal("seek"), toMs: z.number() }),
  z.object({ type: z.literal("speed"), speed: z.literal(SPEEDS) }),
]);

/** Joins the player to its panel. Every viewer shares the one position. */
export function replayMode(player: Player, about: Omit<ReplayState, keyof Player["state"] | "speeds">): ConsoleMode {
  let watched = false;
  return {
    name: "replay",
    state(): ReplayState {
      // It is first asked for the first viewer, who would have missed the start had it played before.
      if (!watched) void player.play();
      watched = true;
      return { ...about, ...player.state, speeds: SPEEDS };
    },
    act(given) {
      const action = replayAction.safeParse(given).data;
      if (!action)
        throw new EmberlinkError("bad_input", `a replay can play, pause, seek, or run at ${SPEEDS.join(", ")} times`);
      watched = true;
      if (action.type === "seek") return player.seek(action.toMs);
      return action.type === "speed" ? player.setSpeed(action.speed) : player[action.type]();
    },
  };
}
