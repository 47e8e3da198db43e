import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { start } from "../testing/command.js";
import { playCommand } from "./play-command.js";

test("the ffplay command takes each frame without waiting for another, and ends with its input", async (context) => {
  context.skip(spawnSync("ffplay", ["-version"]).status !== 0, "ffplay is not installed");
  const command = playCommand({ width: 80, height: 60, pixelFormat: "gray" }).split(" ");
  const ffplay = start([
    "env",
    "SDL_VIDEODRIVER=dummy",
    "SDL_AUDIODRIVER=dummy",
    ...command.with(2, "info"),
    "-vf",
    "showinfo",
  ]);
  for (let value = 10; value < 20; value++) {
    ffplay.child.stdin.write(Buffer.alloc(4800, value));
    await ffplay.says(new RegExp(`mean:\\[${value}\\b`));
  }
  ffplay.child.stdin.end();
  expect(await ffplay.exited).toBe(0);
});
