import type { Socket } from "node:net";

/** Reads a JSON socket. A line that has raw bytes after it gets them as its `data`. */
export function onEachLine(client: Socket, onLine: (line: Record<string, unknown>) => void): void {
  let unread = Buffer.alloc(0);
  client.resume().on("data", (chunk: Buffer) => {
    unread = Buffer.concat([unread, chunk]);
    for (let end = unread.indexOf("\n") + 1; end > 0; end = unread.indexOf("\n") + 1) {
      const line = JSON.parse(unread.subarray(0, end).toString());
      const next = end + (line.bytes ?? 0);
      if (unread.length < next) return;
      onLine("bytes" in line ? { ...line, data: unread.subarray(end, next) } : line);
      unread = unread.subarray(next);
    }
  });
}
