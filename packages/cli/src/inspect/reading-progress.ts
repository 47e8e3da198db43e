import { Progress } from "../terminal/progress.js";

/** The scan takes about this share of the time to read a file. */
const SCAN_SHARE = 0.2;

/** One line for finding a recording's chunks, and for reading its events. The share of those runs up to `passes`. */
export function readingProgress(
  path: string,
  passes = 1,
): {
  ofScan(share: number): void;
  ofEvents(share: number): void;
  clear(): void;
} {
  const progress = new Progress(`reading ${path}`);
  return {
    ofScan: (share) => progress.show(SCAN_SHARE * share),
    ofEvents: (share) => progress.show(SCAN_SHARE + ((1 - SCAN_SHARE) * share) / passes),
    clear: () => progress.clear(),
  };
}
