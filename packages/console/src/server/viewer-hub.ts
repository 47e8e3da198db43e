import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type AuditEntry, Clock, monotonicMs } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import { ActionLimiter } from "./access/action-limiter.js";
import { checkPermission, isAction } from "./access/permissions.js";
import { hasRole, TOKEN_USER, type User } from "./access/user.js";
import type { ConsoleBackend, ConsoleMode } from "./backend.js";
import { ControlLock } from "./control/control-lock.js";
import { DeclaredControls } from "./control/declared-controls.js";
import { Transfers } from "./files/transfers.js";
import type { Update, WatcherRow } from "./messages.js";
import { PictureCoder } from "./pictures/picture-coder.js";
import { RobotActions } from "./robot-actions.js";
import { ClusterState } from "./state/cluster-state.js";
import { ConsoleState } from "./state/console-state.js";
import { HISTORY_MS } from "./state/plots.js";
import { Revisions } from "./state/revisioned-map.js";
import { type SharedView, Viewer, type ViewerSocket } from "./viewer.js";
import { parseViewerMessage, type ViewerMessage } from "./viewer-message.js";
import { watchersOf } from "./watchers.js";

const TICK_MS = 100;
/** On closing, how long to wait for a driven robot to halt, and then again for it to confirm a stop. */
const LAST_HALT_MS = 1500;

export type SignOutReason = Extract<AuditEntry, { action: "sign_out" }>["reason"];

/** Connects a backend to its viewers, and carries out their requests. It knows nothing of HTTP or of tokens. */
export class ViewerHub implements SharedView {
  state: ConsoleState;
  readonly cluster: ClusterState | undefined;
  readonly coder = new PictureCoder();
  readonly transfers: Transfers;
  readonly limiter = new ActionLimiter(() => this.nowMs());
  readonly #backend: ConsoleBackend;
  readonly #mode: ConsoleMode | undefined;
  readonly #buildId: string;
  readonly #run = randomUUID();
  readonly #clock = new Clock();
  readonly #revisions = new Revisions();
  readonly #controlLock: ControlLock | undefined;
  readonly #declaredControls: DeclaredControls | undefined;
  readonly #actions: RobotActions;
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
    this.#controlLock = backend.controls && new ControlLock(backend.controls, clock, (entry) => this.audit(entry));
    this.#declaredControls =
      this.#controlLock &&
      new DeclaredControls({
        ...{ ...clock, controls: backend.controls!, lock: this.#controlLock },
        rowsOf: (robot) => this.state.controlsOf(robot),
        backendNowMs: () => backend.time().nowMs,
      });
    this.cluster = backend.cluster && new ClusterState(backend.cluster, this.#revisions, () => backend.time().nowMs);
    this.#actions = new RobotActions({
      ...clock,
      controls: backend.controls,
      cluster: this.cluster,
      state: () => this.state,
    });
    this.transfers = new Transfers(backend.files);
    this.state = this.#newState();
    backend.follow(
      {
        event: (event) => {
          this.state.addEvent(event);
          if (event.type === "outcome") this.#controlLock?.motions.handleOutcome(event);
          if (event.type === "refusal") this.#controlLock?.motions.handleRefusal(event);
          if (event.type === "stop" && event.confirmed && event.robot)
            this.#controlLock?.motions.handleConfirmedStop(event.robot);
          // The flush is deferred because a replay may be part of the way through the events of one step.
          if (event.type === "alert" || event.type === "stop") queueMicrotask(() => this.#flush());
          if (event.type === "outcome" && event.of === "release" && event.outcome !== "delivered")
            this.#broadcastRefusal(
              event.robot,
              `the stop of ${event.robot} may still hold: its release was ${event.outcome}`,
            );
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

  headerFor({ client, robot, sees }: Viewer): Pick<Update, "time" | "modeState" | "leases"> {
    // In this order, a pause between the two readings makes the page's ages higher, never lower.
    const hostMs = this.nowMs();
    const { nowMs: backendMs, rate } = this.#backend.time();
    const leases = this.#controlLock?.leasesFor(client).filter((lease) => sees(lease.robot)) ?? [];
    return { time: { hostMs, backendMs, rate }, modeState: this.#mode?.state(robot) ?? null, leases };
  }

  watchersOf(viewer: Viewer): WatcherRow[] {
    return watchersOf(viewer, this.#viewers);
  }

  audit(entry: AuditEntry): void {
    // A slider's last value belongs before whatever else happened since.
    if (entry.action !== "command") this.#declaredControls?.auditSliders(0);
    this.#backend.audit?.(entry);
  }

  addViewer(socket: ViewerSocket, user: User, address: string): Viewer {
    const viewer = new Viewer(socket, user, this);
    this.#viewers.add(viewer);
    viewer.audit({ action: "sign_in", robot: null, role: user.role, address });
    viewer.send({
      type: "hello",
      mode: this.#mode?.name ?? "live",
      readOnly: !this.#controlLock,
      user: { name: user.name, role: user.role, named: user !== TOKEN_USER },
      run: this.#run,
      buildId: this.#buildId,
      historyMs: HISTORY_MS,
    });
    return viewer;
  }

  removeViewer(viewer: Viewer, reason: SignOutReason): void {
    this.#viewers.delete(viewer);
    const closed = viewer.close();
    this.#freed = this.#freed.then(() => closed);
    if (viewer.client) this.#controlLock?.handleDisconnect(viewer.client);
    if (reason !== "closed") this.#controlLock?.endLeases("signed_out", viewer.user.name);
    viewer.audit({ action: "sign_out", robot: null, reason });
  }

  receive(viewer: Viewer, text: string): Promise<void> {
    viewer.receivedAtMs = this.nowMs();
    return viewer.reportRefusal(() => {
      const message = parseViewerMessage(text);
      if (!isAction(message) || this.limiter.allow(viewer.user)) return this.#carryOut(viewer, message);
      if (message.type !== "stop") throw new EmberlinkError("not_allowed", "that is too many actions; wait a moment");
      return this.limiter.defer(viewer.user, () => void viewer.reportRefusal(() => this.#carryOut(viewer, message)));
    });
  }

  /** Call after the viewers' sockets have been closed. */
  async close(): Promise<void> {
    this.limiter.runDeferred();
    this.#controlLock?.endLeases("closed");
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

  async #carryOut(viewer: Viewer, message: ViewerMessage): Promise<void> {
    try {
      checkPermission(viewer.user, message);
      await this.#handle(viewer, message);
    } finally {
      if (message.type === "stop") viewer.send({ type: "stop_taken", robot: message.robot });
    }
  }

  #handle(viewer: Viewer, message: ViewerMessage): void | Promise<void> {
    switch (message.type) {
      case "ping":
        if (message.visible && viewer.client && viewer.robot)
          this.#controlLock?.renewLease(viewer.client, viewer.robot);
        return viewer.send({ type: "pong", sentAtMs: message.sentAtMs, hostMs: this.nowMs() });
      case "view":
        if (!viewer.client) {
          viewer.client = { id: message.viewer, user: viewer.user.name };
          // A driver who has been made a viewer would otherwise keep control, and could not even give it up.
          if (hasRole(viewer.user, "driver")) this.#controlLock?.handleConnect(viewer.client);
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
        this.#actions.acknowledge(viewer, message);
        return this.#flush();
      case "act":
        if (!this.#mode) throw new EmberlinkError("not_allowed", "this console is neither a replay nor the demo");
        return Promise.resolve(this.#mode.act(message.action)).then(() => this.#flush(true));
      case "stop":
        return this.#actions.stop(viewer, message.robot);
      case "release":
        return this.#actions.release(viewer, message);
      case "transfer":
        return this.transfers.run(viewer, message);
      case "cancel_transfer":
        return this.transfers.cancel(viewer, message.id);
      case "stream":
        return this.#actions.changeStream(viewer, message);
      default:
        if (!this.#controlLock || !this.#declaredControls || !viewer.client)
          throw new EmberlinkError("not_allowed", "this console cannot drive");
        if (message.type === "drive") return this.#controlLock.drive(viewer.client, message);
        if (message.type === "pad") return this.#declaredControls.movePad(viewer, message);
        if (message.type === "use") this.#declaredControls.use(viewer, message);
        else if (message.type === "halt_pad") this.#declaredControls.haltPad(viewer, message);
        else if (message.type === "answer") this.#controlLock.answer(viewer.client, message);
        else this.#controlLock[message.type](viewer.client, message.robot);
        return this.#flush();
    }
  }

  #toMonotonicMs(atMs: number): number {
    return monotonicMs() - (this.nowMs() - atMs);
  }

  #newState(): ConsoleState {
    return new ConsoleState({
      revisions: this.#revisions,
      transfersOf: (robot) => this.transfers.offeredBy(robot),
      nowMs: () => this.#backend.time().nowMs,
      commandsOf: (robot) => this.#controlLock?.commandsOf(robot) ?? [],
    });
  }

  #broadcastRefusal(robot: string, message: string): void {
    for (const viewer of this.#viewers) if (viewer.sees(robot)) viewer.send({ type: "refusal", message });
  }

  #flush(urgent = false): void {
    for (const viewer of this.#viewers) viewer.flush(urgent);
  }

  #tick(): void {
    this.limiter.runDeferred();
    this.#controlLock?.tick();
    this.#controlLock?.endMoved((robot) => this.cluster?.has(robot) === true);
    this.#declaredControls?.auditSliders();
    this.#flush();
  }
}
