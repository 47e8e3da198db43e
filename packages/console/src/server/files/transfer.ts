import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { reasonOf } from "@emberlink/config";
import { monotonicMs, type TransferProgress } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import type { BackendFiles } from "../backend.js";
import type { Viewer } from "../viewer.js";
import type { ViewerMessage } from "../viewer-message.js";
import { attachmentHeaders } from "./attachment.js";
import { type Content, fetchContent } from "./contents.js";
import type { DownloadPacer } from "./download-pacer.js";
import type { Tickets } from "./tickets.js";
import type { TransferStep } from "./transfer-messages.js";

const PROGRESS_INTERVAL_MS = 250;

export type TransferOrder = Extract<ViewerMessage, { type: "transfer" }>;

/** One listing, file or photo on its way from a robot to a browser. A file is read only as fast as the browser takes it. */
export class Transfer {
  readonly viewer: Viewer;
  readonly order: TransferOrder;
  readonly #tickets: Tickets;
  readonly #pacer: DownloadPacer;
  readonly #ending = new AbortController();
  #response: ServerResponse | undefined;
  #reportedAtMs = Number.NEGATIVE_INFINITY;

  constructor(viewer: Viewer, order: TransferOrder, tickets: Tickets, pacer: DownloadPacer) {
    this.viewer = viewer;
    this.order = order;
    this.#tickets = tickets;
    this.#pacer = pacer;
  }

  get cancelled(): boolean {
    return this.#ending.signal.aborted;
  }

  /** Resolves to the last step, and never rejects: no failure here may end the link. */
  async run(files: BackendFiles): Promise<TransferStep> {
    const { signal } = this.#ending;
    const onProgress = (progress: TransferProgress): void => this.#reportProgress(progress);
    try {
      const write = (content: Content, data: Uint8Array) => this.#write(content, data);
      const capture = await fetchContent(files, this.order, write, { signal, onProgress });
      await once(this.#response!.end(), "finish", { signal });
      return { step: "done", capture };
    } catch (error) {
      // The browser has fewer bytes than it was promised, and so discards them.
      this.#response?.destroy();
      const cause = signal.reason ?? error;
      // The receiver's own message lists its robots.
      const hidden = cause instanceof EmberlinkError && cause.code === "unknown_robot";
      return { step: "failed", reason: hidden ? "that robot is not at this receiver" : reasonOf(cause) };
    }
  }

  cancel(reason: string): void {
    this.#ending.abort(new EmberlinkError("interrupted", reason));
  }

  async #write(content: Content, data: Uint8Array): Promise<void> {
    const { signal } = this.#ending;
    const response = this.#response ?? (await this.#awaitBrowser(content));
    for (let offset = 0; offset < data.length; ) {
      signal.throwIfAborted();
      const nowMs = monotonicMs();
      if (this.#pacer.takeProbe(nowMs)) this.viewer.ping(nowMs);
      const bytes = this.#pacer.takeBytes(data.length - offset, nowMs);
      if (bytes === 0) await sleep(this.#pacer.waitMs(nowMs));
      else if (!response.write(data.subarray(offset, offset + bytes))) await once(response, "drain", { signal });
      offset += bytes;
    }
  }

  async #awaitBrowser({ name, size, gzipped, audit }: Content): Promise<ServerResponse> {
    const announce = (ticket: string): void => this.#report({ step: "ticket", ticket });
    const response = await this.#tickets.issue(announce, this.#ending.signal);
    this.#response = response;
    response.on("close", () => response.writableFinished || this.cancel("the browser ended the download"));
    response.writeHead(200, { ...attachmentHeaders(name, size), ...(gzipped && { "Content-Encoding": "gzip" }) });
    if (audit) this.viewer.audit({ ...audit, robot: this.order.robot });
    return response;
  }

  #reportProgress(progress: TransferProgress): void {
    if (monotonicMs() - this.#reportedAtMs < PROGRESS_INTERVAL_MS && progress.offset < progress.size) return;
    this.#reportedAtMs = monotonicMs();
    this.#report({ step: "progress", ...progress });
  }

  #report(step: TransferStep): void {
    this.viewer.send({ type: "transfer", id: this.order.id, ...step });
  }
}
