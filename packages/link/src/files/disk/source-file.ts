import type { BigIntStats } from "node:fs";
import type { FileHandle } from "node:fs/promises";
import { EmberlinkError } from "@emberlink/protocol";
import { CHUNK_BYTES, MAX_FILE_BYTES } from "../exchange/messages.js";
import { onDisk } from "./disk-error.js";
import { FileHash } from "./file-hash.js";

/** An open file that is being sent, and must not change meanwhile. Its caller closes the handle. */
export class SourceFile {
  readonly size: number;
  /** It differs after any change to the file, also one that puts the modification time back. */
  readonly version: string;
  readonly #file: FileHandle;
  readonly #label: string;

  private constructor(file: FileHandle, label: string, stats: BigIntStats) {
    this.size = Number(stats.size);
    this.version = versionOf(stats);
    this.#file = file;
    this.#label = label;
  }

  /** `label` names the file in errors. */
  static async of(file: FileHandle, label: string): Promise<SourceFile> {
    const source = new SourceFile(file, label, await file.stat({ bigint: true }));
    checkSize(source.size, label);
    return source;
  }

  /** Passes the file from `start` on to `send`, a chunk at a time. Returns the hash of the whole file. */
  async read(start: number, send: (data: Uint8Array) => Promise<void>, signal: AbortSignal): Promise<string> {
    const hash = new FileHash(this.#file, this.size, start);
    const reading = <Result>(action: () => Promise<Result>): Promise<Result> => onDisk(`read ${this.#label}`, action);
    for (let offset = start; offset < this.size; ) {
      const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, this.size - offset));
      const { bytesRead } = await reading(() => this.#file.read(buffer, 0, buffer.length, offset));
      if (bytesRead === 0) throw fileChanged(this.#label);
      await this.checkUnchanged();
      await send(buffer.subarray(0, bytesRead));
      offset += bytesRead;
      await reading(() => hash.follow(offset, signal));
    }
    const sha256 = await reading(() => hash.digest(signal));
    await this.checkUnchanged();
    return sha256;
  }

  async checkUnchanged(): Promise<void> {
    const stats = await onDisk(`read ${this.#label}`, () => this.#file.stat({ bigint: true }));
    if (versionOf(stats) !== this.version) throw fileChanged(this.#label);
  }
}

export function checkSize(size: number, label: string): void {
  if (size > MAX_FILE_BYTES)
    throw new EmberlinkError("too_large", `${label} has ${size} bytes, past the limit of 4 GiB; split it`);
}

export function fileChanged(label: string): EmberlinkError {
  const remedy = "what had crossed is discarded, and a new transfer starts from the beginning";
  return new EmberlinkError("file_changed", `${label} has changed since its transfer began; ${remedy}`);
}

function versionOf({ size, mtimeNs, ctimeNs }: BigIntStats): string {
  return `${size}-${mtimeNs}-${ctimeNs}`;
}
