import { duration, fileSize, wallClock } from "../format.js";
import type { Transfer } from "./transfer-store.js";

export function titleOf({ request }: Transfer): string {
  if (request.kind === "photo") return `Photo of ${request.stream}`;
  return request.kind === "download" ? request.name.split("/").at(-1)! : request.folder;
}

/** It rounds down, so that 100% is never early. */
export function percentOf({ progress }: Transfer): number {
  return progress?.size ? Math.floor((100 * progress.offset) / progress.size) : 0;
}

export function statusOf(transfer: Transfer, linkUp: boolean): string {
  const { state, progress, capture, request, reason } = transfer;
  if (state === "failed") return `Failed: ${reason}`;
  if (capture)
    return `Captured ${wallClock(new Date(capture.atMs), new Date())}, ${duration(capture.ageMs)} old on arrival`;
  if (state === "done") return `Downloaded ${fileSize(progress?.size ?? 0)}, checked`;
  if (!progress) return linkUp ? "Asking the robot…" : "Waiting for the link";
  const { offset, size, bytesPerS, leftMs } = progress;
  if (offset === size) return "Saving…";
  // A photo's progress counts the frame's bytes before compression.
  const isFile = request.kind === "download";
  const done = `${percentOf(transfer)}%${isFile ? ` of ${fileSize(size)}` : ""}`;
  if (!linkUp) return `${done} · waiting for the link`;
  if (bytesPerS === null || leftMs === null) return done;
  const left = leftMs < 59_000 ? `${Math.ceil(leftMs / 1000)} s` : duration(leftMs);
  return [done, isFile && `${fileSize(bytesPerS)}/s`, `${left} left`].filter(Boolean).join(" · ");
}
