// Fetches what each kind of transfer asks for from the robot.

import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { type AuditAction, monotonicMs, type TransferOptions } from "@emberlink/link";
import { encodePng } from "@emberlink/media";
import type { BackendFiles } from "../backend.js";
import type { Capture, Listing, TransferRequest } from "./transfer-messages.js";

export interface Content {
  /** The name under which a browser saves it. */
  readonly name: string;
  readonly size: number;
  readonly gzipped?: true;
  /** Recorded when the browser takes it. */
  readonly audit?: AuditAction;
}

/** Takes the next bytes of the content, and resolves when there is room for more. */
export type WriteContent = (content: Content, data: Uint8Array) => Promise<void>;

/** Resolves once all is written, to a photo's capture time. */
export async function fetchContent(
  files: BackendFiles,
  { robot, request }: { readonly robot: string; readonly request: TransferRequest },
  write: WriteContent,
  options: TransferOptions,
): Promise<Capture | null> {
  switch (request.kind) {
    case "listing": {
      const listing: Listing = await files.listFiles(robot, request.folder, options);
      const data = await promisify(gzip)(JSON.stringify(listing));
      await write({ name: "listing.json", size: data.length, gzipped: true }, data);
      return null;
    }
    case "download": {
      const { name } = request;
      const content = { name: name.split("/").at(-1)!, audit: { action: "download", name } } as const;
      await files.streamFile(robot, name, (data, size) => write({ ...content, size }, data), options);
      return null;
    }
    case "photo": {
      const { stream } = request;
      const frame = await files.snapshot(robot, { ...options, stream });
      const atMs = Date.now() - (monotonicMs() - frame.monotonicMs) - frame.ageMs;
      const capturedAt = new Date(atMs).toISOString();
      const data = await encodePng(frame, capturedAt);
      const name = `${robot}-${stream}-${capturedAt.replaceAll(":", "-")}.png`;
      await write({ name, size: data.length, audit: { action: "snapshot", stream } }, data);
      return { atMs, ageMs: frame.ageMs };
    }
  }
}
