import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Clock, monotonicMs } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import type { BackendControls, ConsoleBackend, ConsoleMode } from "./backend.js";
import { type Client, ControlLock } from "./control/control-lock.js";
import type { Update } from "./messages.js";
import { PictureCoder } from "./pictures/picture-coder.js";
import { ConsoleState } from "./state/console-state.js";
import { HISTORY_MS } from "./state/plots.js";
import { Revisions } from "./state/revisioned-map.js";
import { unlessRefused } from "./unless-refused.js";
import { type SharedView, Viewer, type ViewerSocket } from "./viewer.js";
import { parseViewerMessage, type ViewerMessage } from "./viewer-message.js";

const TICK_MS = 100;
/** On closing, how long to wait for a driven robot to halt, and then again for it to confirm a stop. */
const LAST_HALT_MS = 1500;

/** Connects a backend to its viewers, and carries out their requests. It knows nothing of HTTP, and trusts every viewer. */
export class ViewerHub implements SharedView {
  state: ConsoleState;
  readonly coder = new PictureCoder();
  readonly #backend: ConsoleBackend;
  readonly #mode: ConsoleMode | undefined;
  readonly #buildId: string;
  readonly #run = randomUUID();
  readonly #clock = new Clock();
  readonly #revisions = new Revisions();
  readonly #controlLock: ControlLock | undefined;
  readonly #viewers = new Set<Viewer>();
  /** Resolves when the viewers that have left have freed their encoders. */
  #freed: Promise<unknown> = Promise.resolve();
  readonly #closing = new AbortController();
  readonly #ticker = setInterval(() => this.#tick(), TICK_MS);

  constructor(backend: ConsoleBackend, mode: ConsoleMode | undefined, buildId: string) {
    this.#backend = backend;
    this.#mode = mode;
    this.#buildId = buildId;
    const clock = { nowMs: () => this.nowMs(), toMonotonicMs: (atMs: number) => this.#toMonotonicMs(atMs) };
    this.#controlLock = backend.controls && new ControlLock(backend.controls, clock);
    this.state = this.#newState();
    backend.follow(
      {
        event: (event) => {
          this.state.addEvent(event);
          if (event.type === "outcome") this.#controlLock?.motions.handleOutcome(event);
          if (event.type === "stop" && event.confirmed && event.robot)
            this.#controlLock?.motions.handleConfirmedStop(event.robot);
          // The flush is deferred because a replay may be part of the way through the events of one step.
          if (event.type === "alert" || event.type === "stop") queueMicrotask(() => this.#flush());
          if (event.type === "outcome" && event.of === "release" && event.outcome !== "delivered")
            this.#broadcastRefusal(`the stop of ${event.robot} may still hold: its release was ${event.outcome}`);
        },
        picture: (picture) => {
          this.state.addPicture(picture);
          for (const viewer of this.#viewers) viewer.pictures.offer(picture);
        },
        reset: () => {
          this.state = this.#newState();
        },
      },
      this.#closing.signal,
    );
  }

  nowMs(): number {
    return this.#clock.now();
  }

  headerFor(client: Client | undefined, robot: string | undefined): Pick<Update, "time" | "modeState" | "leases"> {
    // In this order, a pause between the two readings makes the page's ages higher, never lower.
    const hostMs = this.nowMs();
    const { nowMs: backendMs, rate } = this.#backend.time();
    const leases = this.#controlLock?.leasesFor(client) ?? [];
    return { time: { hostMs, backendMs, rate }, modeState: this.#mode?.state(robot) ?? null, leases };
  }

  addViewer(socket: ViewerSocket): Viewer {
    const viewer = new Viewer(socket, this);
    this.#viewers.add(viewer);
    viewer.send({
      type: "hello",
      mode: this.#mode?.name ?? "live",
      readOnly: !this.#controlLock,
      run: this.#run,
      buildId: this.#buildId,
      historyMs: HISTORY_MS,
    });
    return viewer;
  }

  removeViewer(viewer: Viewer): void {
    this.#viewers.delete(viewer);
    const closed = viewer.pictures.close();
    this.#freed = this.#freed.then(() => closed);
    if (viewer.client) this.#controlLock?.handleDisconnect(viewer.client);
  }

  async receive(viewer: Viewer, text: string): Promise<void> {
    viewer.receivedAtMs = this.nowMs();
    try {
      await this.#handle(viewer, parseViewerMessage(text));
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      viewer.send({ type: "refusal", message: error.message });
    }
  }

  /** Call after the viewers' sockets have been closed. */
  async close(): Promise<void> {
    this.#controlLock?.motions.haltAll();
    await this.#waitForRest();
    this.#controlLock?.motions.giveUpRepeating();
    await this.#waitForRest();
    clearInterval(this.#ticker);
    this.#closing.abort();
    await this.#freed;
    await this.coder.close();
  }

  async #waitForRest(): Promise<void> {
    const untilMs = this.nowMs() + LAST_HALT_MS;
    while (this.#controlLock?.motions.busy && this.nowMs() < untilMs) await sleep(10);
  }

  #handle(viewer: Viewer, message: ViewerMessage): void | Promise<void> {
    switch (message.type) {
      case "ping":
        if (message.visible && viewer.client && viewer.robot)
          this.#controlLock?.renewLease(viewer.client, viewer.robot);
        return viewer.send({ type: "pong", sentAtMs: message.sentAtMs, hostMs: this.nowMs() });
      case "view":
        if (!viewer.client) {
          viewer.client = { id: message.viewer };
          this.#controlLock?.handleConnect(viewer.client);
        }
        viewer.view(message);
        return viewer.flush(true);
      case "got_update":
        return viewer.gotUpdate(message.heldMs);
      case "got_picture":
        return viewer.pictures.confirm(message.heldMs);
      case "measure":
        return viewer.pictures.measure(message.id, message.at);
      case "acknowledge":
        for (const { robot, id } of this.state.alerts.acknowledge(message.key, message.entries))
          unlessRefused(() => this.#backend.controls?.acknowledge(robot, id));
        return this.#flush();
      case "act":
        if (!this.#mode) throw new EmberlinkError("not_allowed", "this console is neither a replay nor the demo");
        return Promise.resolve(this.#mode.act(message.action)).then(() => this.#flush(true));
      case "stop":
        this.#controls.stop(message.robot ?? undefined);
        return viewer.send({ type: "stop_sent", robot: message.robot });
      case "release":
        return void this.#controls.release(message.robot, message.stop, {
          madeAtMs: this.#toMonotonicMs(message.madeAtMs),
        });
      case "stream":
        return this.#controls.setStream(message.robot, message.name, message.change);
      default:
        if (!this.#controlLock || !viewer.client) throw new EmberlinkError("not_allowed", "this console cannot drive");
        if (message.type === "drive") return this.#controlLock.drive(viewer.client, message);
        this.#controlLock[message.type](viewer.client, message.robot);
        return this.#flush();
    }
  }

  get #controls(): BackendControls {
    if (this.#backend.controls) return this.#backend.controls;
    throw new EmberlinkError("not_allowed", "this console is read-only");
  }

  #toMonotonicMs(atMs: number): number {
    return monotonicMs() - (this.nowMs() - atMs);
  }

  #newState(): ConsoleState {
    return new ConsoleState({
      revisions: this.#revisions,
      nowMs: () => this.#backend.time().nowMs,
      driveOf: (robot) => this.#controlLock?.ruleOf(robot),
    });
  }

  #broadcastRefusal(message: string): void {
    for (const viewer of this.#viewers) viewer.send({ type: "refusal", message });
  }

  #flush(urgent = false): void {
    for (const viewer of this.#viewers) viewer.flush(urgent);
  }

  #tick(): void {
    this.#controlLock?.tick();
    this.#flush();
  }
}
