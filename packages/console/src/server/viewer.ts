import { isDeepStrictEqual } from "node:util";
import type { AuditAction, AuditEntry } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import { hasRobot, hasRole, type User } from "./access/user.js";
import type { Client } from "./control/control-lock.js";
import { SMALL_FLEET } from "./limits.js";
import type { ServerMessage, Update, WatcherRow } from "./messages.js";
import { PictureSender, type PictureSource } from "./pictures/picture-sender.js";
import type { ClusterState } from "./state/cluster-state.js";
import type { ConsoleState } from "./state/console-state.js";
import { type DetailCursor, newDetailCursor } from "./state/robot-history.js";
import type { ViewerMessage } from "./viewer-message.js";

const MIN_UPDATE_GAP_MS = 50;
/** An update is sent this often even if the state has not changed, because it carries the clock, the leases and the mode. */
const MAX_UPDATE_GAP_MS = 200;
/** Nothing more is written past this, so even a client that asks for more and never reads it holds bounded memory. */
const MAX_UNWRITTEN_BYTES = 8 << 20;

/** The part of a `WebSocket` that a viewer needs. */
export interface ViewerSocket {
  readonly bufferedAmount: number;
  send(data: string | Uint8Array): void;
  ping(data: string): void;
  on(event: "pong", listener: (data: Buffer) => void): unknown;
}

/** What all viewers share. */
export interface SharedView extends PictureSource {
  readonly state: ConsoleState;
  readonly cluster: ClusterState | undefined;
  /** Returns the part of an update that does not come from `state`. */
  headerFor(viewer: Viewer): Pick<Update, "time" | "modeState" | "leases">;
  watchersOf(viewer: Viewer): WatcherRow[];
  audit(entry: AuditEntry): void;
}

/**
 * Sends one viewer what it lacks. Updates go by stop-and-wait: the next is made only when the page confirms the last,
 * so none queues and the page always gets the newest state.
 */
export class Viewer {
  readonly user: User;
  readonly sees = (robot: string): boolean => hasRobot(this.user, robot);
  readonly pictures: PictureSender;
  /** Set by the viewer's first `view` message. */
  client: Client | undefined;
  receivedAtMs: number;
  readonly #socket: ViewerSocket;
  readonly #shared: SharedView;
  readonly #closing = new AbortController();
  #detail: DetailCursor | undefined;
  #revision = 0;
  #watchers: readonly WatcherRow[] = [];
  #updatedAtMs = Number.NEGATIVE_INFINITY;
  /** The update that the page has yet to confirm. It has no time while it waits for pictures. */
  #awaited: { readonly sentAtMs?: number } | undefined;

  constructor(socket: ViewerSocket, user: User, shared: SharedView) {
    this.user = user;
    this.#socket = socket;
    this.#shared = shared;
    this.receivedAtMs = shared.nowMs();
    this.pictures = new PictureSender(shared, {
      watchOnly: !hasRole(user, "driver"),
      isWritable: () => this.#writable,
      send: (message) => socket.send(message),
      refuse: (message) => this.send({ type: "refusal", message }),
    });
  }

  /** The robot that this viewer shows in full. */
  get robot(): string | undefined {
    return this.#detail?.robot;
  }

  /** Aborts when the viewer has left, or its user has lost access. */
  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /** Resolves once its encoders are freed. */
  close(): Promise<void> {
    this.#closing.abort();
    return this.pictures.close();
  }

  audit(entry: AuditAction & Pick<AuditEntry, "robot">): void {
    this.#shared.audit({ ...entry, user: this.user.name });
  }

  send(message: ServerMessage): void {
    if (this.#writable) this.#socket.send(JSON.stringify(message));
  }

  /** The browser itself answers, however busy its page is. */
  ping(tag: number): void {
    this.#socket.ping(`${tag}`);
  }

  onPong(listener: (tag: number) => void): void {
    this.#socket.on("pong", (data) => listener(Number(`${data}`)));
  }

  /** Does `work`, and tells the page if that throws an `EmberlinkError`. */
  async reportRefusal(work: () => void | Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      // The receiver's own message lists its robots.
      const hidden = error.code === "unknown_robot" && this.user.robots !== null;
      this.send({ type: "refusal", message: hidden ? "that robot is not at this receiver" : error.message });
    }
  }

  view({ robot, subscriptions }: Extract<ViewerMessage, { type: "view" }>): void {
    if (robot !== this.#detail?.robot) this.#detail = robot === null ? undefined : newDetailCursor(robot);
    this.pictures.subscribe(subscriptions);
  }

  gotUpdate(heldMs: number): void {
    const [sentAtMs, nowMs] = [this.#awaited?.sentAtMs, this.#shared.nowMs()];
    if (sentAtMs === undefined) return;
    this.pictures.pacer.noteRoundTrip(Math.max(0, nowMs - sentAtMs - heldMs), nowMs);
    this.#awaited = undefined;
  }

  /** Sends whatever is due. `urgent` is for the answer to something that a viewer did. */
  flush(urgent = false): void {
    this.#sendUpdate(urgent);
    this.pictures.flush();
  }

  get #writable(): boolean {
    return this.#socket.bufferedAmount <= MAX_UNWRITTEN_BYTES;
  }

  #sendUpdate(urgent: boolean): void {
    if (!this.client || this.#awaited || !this.#writable) return;
    const { state } = this.#shared;
    const nowMs = this.#shared.nowMs();
    // In a list of many robots something has always changed.
    const showsList = !this.#detail && (this.#shared.cluster !== undefined || state.robotCount > SMALL_FLEET);
    const gapMs = state.revision > this.#revision && !showsList ? MIN_UPDATE_GAP_MS : MAX_UPDATE_GAP_MS;
    if (!urgent && nowMs - this.#updatedAtMs < gapMs) return;
    const header = this.#shared.headerFor(this);
    const changes = state.since(this.#revision, this.#detail, this.sees);
    const cluster = this.#shared.cluster?.since(this.#revision, this.user, this.sees);
    const watchers = this.#shared.watchersOf(this);
    const presence = !isDeepStrictEqual(watchers, this.#watchers) && { watchers };
    this.#watchers = watchers;
    const update: Update = { type: "update", ...header, ...presence, ...changes, cluster };
    const text = JSON.stringify(update);
    [this.#revision, this.#updatedAtMs, this.#awaited] = [state.revision, nowMs, {}];
    if (this.#detail) this.#detail.revision = state.revision;
    const send = (): void => {
      this.#awaited = { sentAtMs: this.#shared.nowMs() };
      this.#socket.send(text);
    };
    // A clock that moves in steps must not get ahead of the pictures, or the page would show them older than they ever were.
    if (header.time.rate === 0) this.pictures.catchUp(send);
    else send();
  }
}
