// The page asks for a transfer on its socket and follows it there. The content comes by HTTP, so that it never queues in
// front of a picture, and so that the browser writes a file straight to disk. The page compiles against this file.

import { MAX_NAME_BYTES } from "@emberlink/protocol";
import * as z from "zod/mini";

const MAX_PATH_LENGTH = 1024;

const name = z.string().check(z.maxLength(MAX_NAME_BYTES));
const path = z.string().check(z.maxLength(MAX_PATH_LENGTH));

const request = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("listing"), folder: path }),
  z.object({ kind: z.literal("download"), name: path }),
  z.object({ kind: z.literal("photo"), stream: name }),
]);

/** The page chooses `id`. */
export const transferMessages = [
  z.object({ type: z.literal("transfer"), id: z.int(), robot: name, request }),
  z.object({ type: z.literal("cancel_transfer"), id: z.int() }),
] as const;

export type TransferRequest = z.infer<typeof request>;

/** A photo's capture time on the receiver's wall clock, and its age when it had crossed the link. */
export interface Capture {
  readonly atMs: number;
  readonly ageMs: number;
}

export type TransferStep =
  | {
      readonly step: "progress";
      readonly offset: number;
      readonly size: number;
      readonly bytesPerS: number | null;
      readonly leftMs: number | null;
    }
  | { readonly step: "ticket"; readonly ticket: string }
  | { readonly step: "done"; readonly capture: Capture | null }
  | { readonly step: "failed"; readonly reason: string };

export type TransferUpdate = { readonly type: "transfer"; readonly id: number } & TransferStep;

/** The content of a listing, which is the link's `FileList`. */
export interface Listing {
  readonly entries: readonly ListedEntry[];
  readonly truncated: boolean;
}

export interface ListedEntry {
  readonly name: string;
  readonly type: "file" | "folder";
  readonly size: number | null;
  readonly modifiedAtMs: number;
}
