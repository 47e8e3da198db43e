// Measures file transfers between the built commands, over an emulated link.

import { Option } from "commander";
import { runCommand } from "./command-line.js";
import { componentCommand, reportComponent } from "./component.js";
import { alone, besideCommands, besideVideo, largest, type Result } from "./files/parts.js";
import { type Teardown, withTeardown } from "./teardown.js";

const camera = (video: string | undefined, size: string, fps: string): string[] =>
  video ? ["--source", video, "--loop", "--size", size, "--fps", fps] : ["--source", "walkthrough"];

const PARTS: Readonly<Record<string, (teardown: Teardown, video: string | undefined) => Promise<Result>>> = {
  get: (teardown) => alone("get", teardown),
  put: (teardown) => alone("put", teardown),
  "video-lte": (teardown, video) => besideVideo("lte", camera(video, "1280x720", "30"), teardown),
  "video-weak": (teardown, video) => besideVideo("weak", camera(video, "320x240", "10"), teardown),
  "video-deep": (teardown, video) => besideVideo("deep", camera(video, "320x240", "10"), teardown),
  "commands-lte": (teardown) => besideCommands("lte", teardown),
  "commands-weak": (teardown) => besideCommands("weak", teardown),
  largest,
};

await runCommand(
  componentCommand("files", "Measures file transfers: alone, beside video and beside commands. Needs root.")
    .argument("[VIDEO]", "the footage to send beside a file (default: the walkthrough)")
    .addOption(new Option("--part <NAME>", "measure only this, which takes about a minute").choices(Object.keys(PARTS)))
    .action(async (video: string | undefined, { part, write }: { part?: string; write?: boolean }) => {
      for (const name of part ? [part] : Object.keys(PARTS)) {
        const { table, holds } = await withTeardown((teardown) => PARTS[name]!(teardown, video));
        reportComponent(`files-${name}`, holds === false ? [table, "The bound DOES NOT HOLD."] : [table], write);
        if (holds === false) process.exitCode = 1;
      }
    }),
);
