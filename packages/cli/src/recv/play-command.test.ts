import { expect, test } from "vitest";
import { recvCommand } from "../commands/recv.js";
import { adviseWatching } from "./play-command.js";

const advice = (pixelFormat, marked) => adviseWatching({ width: 80, height: 60, pixelFormat }, marked);

test("16-bit frames are watched tone-mapped, and others as they are", () => {
  expect(advice("gray16le", true)).toMatch(
    /recv --pixel-format gray,.*: ffplay .* -pixel_format gray -video_size 80x60 /,
  );
  expect(advice("rgb24", true)).toMatch(/^to watch them: ffplay .* -pixel_format rgb24 /);
});

test("no recipe shows a frozen picture unmarked", () => {
  for (const format of ["rgb24", "gray16le"]) expect(advice(format, false)).toMatch(/recv --mark-stale.*: ffplay /);
  let help = "";
  recvCommand()
    .configureOutput({ writeOut: (text) => (help += text) })
    .outputHelp();
  expect(help).toMatch(/--frames-out - --mark-stale .*\|\n +ffplay /);
});
