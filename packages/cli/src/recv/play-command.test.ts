import { expect, test } from "vitest";
import { adviseWatching } from "./play-command.js";

test("16-bit frames are watched tone-mapped, and others as they are", () => {
  const advice = (pixelFormat) => adviseWatching({ width: 80, height: 60, pixelFormat });
  expect(advice("gray16le")).toMatch(/recv --pixel-format gray,.*: ffplay .* -pixel_format gray -video_size 80x60 /);
  expect(advice("rgb24")).toMatch(/^to watch them: ffplay .* -pixel_format rgb24 /);
});
