import type { FrameShape } from "@emberlink/codec";

/** At its usual 25 frames a second ffplay would fall behind, so it is told a rate that it never has to wait for. */
export function playCommand({ width, height, pixelFormat }: FrameShape): string {
  const input = `-f rawvideo -pixel_format ${pixelFormat} -video_size ${width}x${height} -framerate 1000`;
  return `ffplay -v error -autoexit ${input} -probesize 32 -`;
}

/** ffplay spreads 16 bits from black to white, and a room fills about a hundredth of that. */
export function adviseWatching(written: FrameShape): string {
  if (written.pixelFormat !== "gray16le") return `to watch them: ${playCommand(written)}`;
  const command = playCommand({ ...written, pixelFormat: "gray" });
  return `a player shows these as flat gray, so to watch them give recv --pixel-format gray, which is tone-mapped, and use: ${command}`;
}
