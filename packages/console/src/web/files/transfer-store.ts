import { CONTENT_PATH } from "../../server/files/content-path.js";
import type { Capture, Listing, TransferRequest, TransferUpdate, ViewerMessage } from "../messages.js";

/** Past this many rows, the oldest that has ended is dropped. The server caps those that have not. */
const MAX_ROWS = 8;

export interface Transfer {
  readonly id: number;
  readonly robot: string;
  readonly request: TransferRequest;
  state: "running" | "done" | "failed";
  progress?: Extract<TransferUpdate, { step: "progress" }>;
  /** Why it failed. */
  reason?: string;
  capture?: Capture | null;
  listing?: Listing;
}

interface Host {
  send(message: ViewerMessage): void;
  showNotice(text: string): void;
}

/** This page's listings, downloads and photos. */
export class TransferStore {
  readonly #host: Host;
  readonly #transfers = new Map<number, Transfer>();
  #nextId = 0;

  constructor(host: Host) {
    this.#host = host;
  }

  /** The downloads and photos, oldest first. */
  get rows(): Transfer[] {
    return [...this.#transfers.values()].filter(({ request }) => request.kind !== "listing");
  }

  /** Call it only while the session is live. */
  start(robot: string, request: TransferRequest): Transfer {
    const transfer: Transfer = { id: this.#nextId++, robot, request, state: "running" };
    this.#transfers.set(transfer.id, transfer);
    this.#host.send({ type: "transfer", id: transfer.id, robot, request });
    const { rows } = this;
    const ended = rows.length > MAX_ROWS && rows.find(({ state }) => state !== "running");
    if (ended) this.remove(ended);
    return transfer;
  }

  /** Cancels it, if it is running. */
  remove({ id, state }: Transfer): void {
    if (state === "running") this.#host.send({ type: "cancel_transfer", id });
    this.#transfers.delete(id);
  }

  handleUpdate(update: TransferUpdate): void {
    const transfer = this.#transfers.get(update.id);
    if (!transfer) return;
    const isListing = transfer.request.kind === "listing";
    if (update.step === "progress") transfer.progress = update;
    else if (update.step === "failed") fail(transfer, update.reason);
    else if (update.step === "ticket") {
      const url = `${CONTENT_PATH}?ticket=${update.ticket}`;
      if (isListing) void readListing(transfer, url);
      // The browser's own download writes to disk as it goes, and takes its name from the server.
      else Object.assign(document.createElement("a"), { href: url, download: "" }).click();
    } else if (!isListing) Object.assign(transfer, { state: "done", capture: update.capture });
    // The list of downloads may be out of view.
    if (update.step === "failed" && !isListing)
      this.#host.showNotice(`The ${transfer.request.kind} failed: ${update.reason}`);
  }

  /** The server ends a page's transfers with its socket. */
  handleDisconnect(): void {
    for (const transfer of this.#transfers.values()) fail(transfer, "this page lost the receiver");
  }
}

function fail(transfer: Transfer, reason: string): void {
  if (transfer.state === "running") Object.assign(transfer, { state: "failed", reason });
}

async function readListing(transfer: Transfer, url: string): Promise<void> {
  try {
    Object.assign(transfer, { listing: await (await fetch(url)).json(), state: "done" });
  } catch {
    fail(transfer, "the list did not reach this page");
  }
}
