import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { reasonOf } from "@emberlink/config";
import { EmberlinkError } from "@emberlink/protocol";

/** This relative path is the same in the sources and in an installed package. */
const FOLDER = new URL("../../../dist/", import.meta.url);

const EMBED_ROUTE = "/embed";
const FILES = [
  ["/", "index.html", "text/html"],
  [EMBED_ROUTE, "embed.html", "text/html"],
  ["/console.js", "console.js", "text/javascript"],
  ["/decoder.js", "decoder.js", "text/javascript"],
  ["/console.css", "console.css", "text/css"],
  ["/icon.svg", "icon.svg", "image/svg+xml"],
] as const;

const POLICY =
  "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'self'; form-action 'none'";

function policyFor(frameAncestors: readonly string[]): { readonly "Content-Security-Policy": string } {
  return { "Content-Security-Policy": `${POLICY}; frame-ancestors ${frameAncestors.join(" ") || "'none'"}` };
}

const HEADERS = {
  ...policyFor([]),
  "X-Content-Type-Options": "nosniff",
  "Referrer-Policy": "no-referrer",
  "Cache-Control": "no-store",
} as const;

export interface PageFiles {
  /** Differs between builds. */
  readonly buildId: string;
  serve(route: string, request: IncomingMessage, response: ServerResponse): void;
}

export function refuse(response: ServerResponse, status: number, reason: string): void {
  response.writeHead(status, { ...HEADERS, "Content-Type": "text/plain; charset=utf-8" }).end(`${reason}\n`);
}

/**
 * The page itself is the same for everyone and holds nothing of any robot, so it needs no token. Only the embedded view,
 * which has no controls, can be framed.
 */
export async function loadPageFiles(embedOrigins: readonly string[], basePath: string): Promise<PageFiles> {
  const files = new Map<string, { readonly headers: OutgoingHttpHeaders; readonly body: Buffer }>();
  const hash = createHash("sha256");
  for (const [route, name, type] of FILES) {
    const body = await readFile(new URL(name, FOLDER)).catch((cause) => {
      const message = `cannot read the console's ${name}: ${reasonOf(cause)}; run "npm run build", or reinstall Emberlink`;
      throw new EmberlinkError("open_failed", message, { cause });
    });
    const policy = policyFor(route === EMBED_ROUTE ? embedOrigins : []);
    files.set(route, {
      headers: { ...HEADERS, ...policy, "Content-Type": `${type}; charset=utf-8` },
      body: type === "text/html" ? withBase(body, basePath) : body,
    });
    hash.update(body);
  }

  const serve = (route: string, { method }: IncomingMessage, response: ServerResponse): void => {
    const file = files.get(route) ?? (`${route}/` === basePath ? files.get("/") : undefined);
    if (!file) refuse(response, 404, "There is no such page.");
    else if (method !== "GET" && method !== "HEAD") refuse(response.setHeader("Allow", "GET, HEAD"), 405, "Use GET.");
    else response.writeHead(200, file.headers).end(file.body);
  };
  return { buildId: hash.digest("hex").slice(0, 16), serve };
}

/** The page's relative addresses then hold even if it was opened without the path's last slash, which a proxy may hide. */
function withBase(html: Buffer, basePath: string): Buffer {
  return basePath === "/" ? html : Buffer.from(html.toString().replace("<head>", `<head><base href="${basePath}" />`));
}
