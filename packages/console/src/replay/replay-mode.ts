import { EmberlinkError } from "@emberlink/protocol";
import type { ConsoleMode } from "../server/backend.js";
import type { Player } from "./player.js";
import type { RecordingIndex } from "./recording-index.js";
import { type ReplayAction, type ReplayState, replayAction, SPEEDS } from "./replay-messages.js";

/** Joins the player to its panel. Every viewer shares the one position. */
export function replayMode(
  player: Player,
  index: RecordingIndex,
  about: Pick<ReplayState, "file" | "startedAtMs" | "closed">,
): ConsoleMode {
  let watched = false;
  return {
    name: "replay",
    state(shown): ReplayState {
      // Playing starts when the first viewer asks for the state, so that they do not miss the beginning.
      if (!watched) void player.play();
      watched = true;
      const { durationMs, marks, logs, commands, control } = index;
      const robot = shown ?? null;
      const { nowMs } = player.time();
      const command = player.recentCommand(robot);
      const holder = control.holderAt(robot ?? command?.value.robot ?? null, Math.round(nowMs));
      return {
        ...about,
        ...player.state,
        ...marks.of(robot),
        durationMs,
        speeds: SPEEDS,
        command: command ? commands.describe(command) : null,
        holder: holder ? { robot: holder.robot, user: holder.user } : null,
        logs: {
          alerts: logs.alerts.pageAt(robot, nowMs),
          events: logs.events.pageAt(robot, nowMs),
          commands: commands.log.pageAt(robot, nowMs),
          audit: logs.audit.pageAt(robot, nowMs),
        },
      };
    },
    act(given) {
      const action = replayAction.safeParse(given).data;
      if (!action)
        throw new EmberlinkError("bad_input", `a replay can play, pause, seek, or run at ${SPEEDS.join(", ")} times`);
      watched = true;
      return perform(action, player, index);
    },
  };
}

function perform(action: ReplayAction, player: Player, { logs }: RecordingIndex): Promise<void> {
  switch (action.type) {
    case "play":
    case "pause":
      return player[action.type]();
    case "toggle":
      return player.state.playing ? player.pause() : player.play();
    case "speed":
      return player.setSpeed(action.speed);
    case "seek":
      return player.seek(action.toMs);
    case "skip":
      return player.seek(player.positionMs + action.byMs);
    case "pause_at":
      return player.pauseAt(action.toMs);
    case "next_alert":
    case "previous_alert": {
      const side = action.type === "next_alert" ? "after" : "before";
      const alert = logs.alerts[side](action.robot, player.positionMs);
      if (alert) return player.pauseAt(alert.atMs);
      throw new EmberlinkError("bad_input", `${action.robot || "the recording"} has no alert ${side} this point`);
    }
  }
}
