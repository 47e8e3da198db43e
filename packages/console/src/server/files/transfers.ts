import { monotonicMs } from "@emberlink/link";
import type { BackendFiles } from "../backend.js";
import type { RobotRow } from "../messages.js";
import { unlessRefused } from "../unless-refused.js";
import type { Viewer } from "../viewer.js";
import { DownloadPacer } from "./download-pacer.js";
import { Tickets } from "./tickets.js";
import { Transfer, type TransferOrder } from "./transfer.js";
import type { TransferStep } from "./transfer-messages.js";

/** Each kind is counted apart, so that downloads leave room to browse and to take a photo. */
export const MAX_PER_USER = 4;
/** A download holds up to 2 MiB, and a photo its frame and its PNG. */
const MAX_TRANSFERS = 32;

/** The transfers of all viewers. The caller has checked each viewer's role and robot. */
export class Transfers {
  readonly tickets = new Tickets();
  readonly #files: BackendFiles | undefined;
  readonly #running = new Set<Transfer>();
  readonly #pacers = new WeakMap<Viewer, DownloadPacer>();

  constructor(files: BackendFiles | undefined) {
    this.#files = files;
  }

  offeredBy(robot: string): RobotRow["transfers"] {
    if (!this.#files) return "none";
    return unlessRefused(() => this.#files?.sharesFolder(robot)) ? "files" : "photos";
  }

  async run(viewer: Viewer, order: TransferOrder): Promise<void> {
    viewer.send({ type: "transfer", id: order.id, ...(await this.#run(viewer, order)) });
  }

  /** Without an id, it cancels all of the viewer's. */
  cancel(viewer: Viewer, id?: number): void {
    for (const each of this.#running)
      if (each.viewer === viewer && each.order.id === (id ?? each.order.id)) each.cancel("cancelled");
  }

  async #run(viewer: Viewer, order: TransferOrder): Promise<TransferStep> {
    const { kind } = order.request;
    const refusal = (reason: string): TransferStep => ({ step: "failed", reason });
    const alike = [...this.#running].filter(
      (each) => !each.cancelled && each.viewer.user.name === viewer.user.name && each.order.request.kind === kind,
    );
    if (!this.#files) return refusal("this console has no robot to ask");
    if (alike.length >= MAX_PER_USER) return refusal(`a user may have ${MAX_PER_USER} ${kind}s at once; wait for one`);
    if (this.#running.size >= MAX_TRANSFERS)
      return refusal(`the console is at its limit of ${MAX_TRANSFERS} transfers`);

    const transfer = new Transfer(viewer, order, this.tickets, this.#pacerOf(viewer));
    this.#running.add(transfer);
    const last = await transfer.run(this.#files);
    this.#running.delete(transfer);
    return last;
  }

  #pacerOf(viewer: Viewer): DownloadPacer {
    const known = this.#pacers.get(viewer);
    if (known) return known;
    const pacer = new DownloadPacer();
    this.#pacers.set(viewer, pacer);
    viewer.onPong((sentAtMs) => pacer.noteAnswer(sentAtMs, monotonicMs()));
    viewer.closed.addEventListener("abort", () => this.cancel(viewer));
    return pacer;
  }
}
