import type { OutgoingHttpHeaders } from "node:http";

/** Controls, the marks that reorder text and so can disguise a name's ending, and what file systems reserve. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\p{Surrogate}/\\:*?"<>|]/gu;

/** Headers with which a browser saves the content under this name (RFC 6266), and never shows or runs it. */
export function attachmentHeaders(name: string, size: number): OutgoingHttpHeaders {
  const safe = name.replace(UNSAFE, "_");
  const ascii = safe.replace(/[^\w .+-]/g, "_");
  const encoded = encodeURIComponent(safe).replace(/['()]/g, (each) => `%${each.charCodeAt(0).toString(16)}`);
  return {
    "Content-Type": "application/octet-stream",
    "Content-Disposition": `attachment; filename="${ascii}"; filename*=UTF-8''${encoded}`,
    "Content-Length": size,
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    // A proxy that compressed the content would drop its length, by which the browser knows a broken download.
    "Cache-Control": "no-store, no-transform",
    // nginx would otherwise pass paced bytes on in bursts.
    "X-Accel-Buffering": "no",
  };
}
