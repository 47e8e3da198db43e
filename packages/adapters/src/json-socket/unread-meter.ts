import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** Linux's request for what a socket has sent that its peer has not read. It counts the kernel's overhead too. */
const SIOCOUTQ = 0x5411;
/** The wait between two looks doubles up to this, which is how late a reader that has paused gets its next value. */
const MAX_WAIT_MS = 16;

/** Returns how much of what was written to a socket is unread, or 0 if that cannot be known. */
export type UnreadMeter = (socket: Socket) => number;

/** Node cannot ask this, so the C library does, through koffi. Other systems' socket buffers are small. */
export async function loadUnreadMeter(): Promise<UnreadMeter> {
  const koffi = process.platform === "linux" ? await import("koffi").catch(() => undefined) : undefined;
  if (!koffi) return () => 0;
  const ioctl = koffi.default.load(null).func("int ioctl(int fd, unsigned long request, _Out_ int *value)");
  return (socket) => {
    const fd = (socket as { _handle?: { fd: number } | null })._handle?.fd;
    const unread = [0];
    return fd !== undefined && ioctl(fd, SIOCOUTQ, unread) === 0 ? unread[0]! : 0;
  };
}

/** Resolves once the client has read the `unread` that its socket held earlier. Other lines may have followed since. */
export async function untilRead(measure: () => number, unread: number): Promise<void> {
  for (let [left, last, waitMs] = [unread, unread, 1]; ; waitMs = Math.min(MAX_WAIT_MS, 2 * waitMs)) {
    const now = measure();
    left = Math.min(now, left - Math.max(0, last - now));
    if (left <= 0) return;
    last = now;
    await sleep(waitMs, undefined, { ref: false });
  }
}
