import type { Frame, ThermalUnits } from "@emberlink/media";
import type { Stamp } from "@emberlink/protocol";
import type { Aged } from "../../events/types.js";

export interface FileEntry {
  /** Its name within the listed folder. It comes from the robot, and may hold any character. */
  readonly name: string;
  readonly type: "file" | "folder";
  /** In bytes, or `null` for a folder. */
  readonly size: number | null;
  /** On the robot's wall clock, since 1970. */
  readonly modifiedAtMs: number;
}

export interface FileList {
  /** Sorted by name. */
  readonly entries: readonly FileEntry[];
  /** The folder has more than the 10,000 entries that are listed. */
  readonly truncated: boolean;
}

export interface TransferProgress {
  /** How many of the `size` bytes the receiving end has, with those of earlier attempts. */
  readonly offset: number;
  readonly size: number;
  /** The recent rate. This and `leftMs` are `null` until it is known. */
  readonly bytesPerS: number | null;
  readonly leftMs: number | null;
}

export interface TransferOptions {
  /** Ends the transfer, which then rejects with the signal's reason. The same call later resumes a file's. */
  readonly signal?: AbortSignal | undefined;
  /** Called as each attempt begins, and then up to ten times a second. */
  readonly onProgress?: ((progress: TransferProgress) => void) | undefined;
}

/** Takes the next bytes of a file that has `size` in all, and resolves when it has room for more. */
export type WriteChunk = (data: Uint8Array, size: number) => Promise<void>;

export interface PutOptions extends TransferOptions {
  /** Allows the file to take the place of one with the same name. */
  readonly replace?: boolean | undefined;
}

export interface SnapshotOptions extends TransferOptions {
  /** The default is the robot's first stream. */
  readonly stream?: string | undefined;
}

/** A file that has arrived whole. */
export interface TransferredFile {
  readonly size: number;
  /** In hex digits. */
  readonly sha256: string;
}

/** A frame exactly as the robot had it. Its ages are those at `monotonicMs`, when its last byte had arrived. */
export interface Snapshot extends Frame, Aged {
  readonly robot: string;
  readonly stream: string;
  readonly thermalUnits: ThermalUnits;
  readonly depth: boolean;
  /** These two are what the robot's program gave with the frame. */
  readonly stamp: Stamp | null;
  readonly frameId: string | null;
}

/**
 * Transfers with a robot. Each call waits for the link, and carries on after an outage or a restart of the robot, until
 * its `signal` aborts or the receiver closes. `robot` may be `undefined` where there is only one.
 */
export interface FileTransfers {
  /** Lists the robot's shared folder, or a folder within it. */
  listFiles(robot: string | undefined, folder?: string, options?: Pick<TransferOptions, "signal">): Promise<FileList>;
  /** Copies a shared file to the path `local`. A file that is there is replaced only by a whole copy. */
  getFile(robot: string | undefined, name: string, local: string, options?: TransferOptions): Promise<TransferredFile>;
  /** Copies the file at `local` to the robot's inbox. */
  putFile(robot: string | undefined, local: string, name: string, options?: PutOptions): Promise<TransferredFile>;
  /** Fetches a stream's newest frame, at full size and without loss. The stream may be paused. */
  snapshot(robot: string | undefined, options?: SnapshotOptions): Promise<Snapshot>;
}
