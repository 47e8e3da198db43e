import type { FrameShape } from "@emberlink/codec";

/** At its usual 25 frames a second ffplay would fall behind, so it is told a rate that it never has to wait for. */
export function playCommand({ width, height, pixelFormat }: FrameShape): string {
  const input = `-f rawvideo -pixel_format ${pixelFormat} -video_size ${width}x${height} -framerate 1000`;
  return `ffplay -v error -autoexit ${input} -probesize 32 -`;
}
