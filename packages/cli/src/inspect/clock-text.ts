/** As H:MM:SS.s. What happened before the recording, and was told during it, is negative. */
export function clock(ms: number): string {
  const tenths = Math.round(Math.abs(ms) / 100);
  const minutes = String(Math.floor(tenths / 600) % 60).padStart(2, "0");
  const seconds = ((tenths % 600) / 10).toFixed(1).padStart(4, "0");
  return `${ms < 0 && tenths > 0 ? "-" : ""}${Math.floor(tenths / 36_000)}:${minutes}:${seconds}`;
}
