import { hasRole, type Role } from "../server/access/user.js";
import { SMALL_FLEET } from "../server/limits.js";
import { NEEDS_CONTROL } from "../server/refusals.js";
import { ChosenRobot } from "./chosen-robot.js";
import type { HostClock } from "./clocks.js";
import { type Condition, GONE, REPLAY_GONE } from "./condition.js";
import { Connection } from "./connection.js";
import { TransferStore } from "./files/transfer-store.js";
import type { Hello, LeaseRow, RobotRow, ServerMessage, Update, ViewerMessage } from "./messages.js";
import { PictureStore } from "./picture/picture-store.js";
import { type Peer, peersOf, robotAddress } from "./receivers.js";
import { StateReplica } from "./state-replica.js";
import { Stored } from "./stored.js";
import { claimViewerId } from "./viewer-id.js";

/** How often ages are redrawn when nothing arrives. */
const TICK_MS = 100;
/** A long list costs more to draw, and its updates come more often than this. */
const LIST_TICK_MS = 250;
const NOTICE_MS = 8000;

interface Embedding {
  /** The robot that the link names, if any. */
  readonly robot: string | null;
}

/** What the page's address says. */
interface PageLink extends Embedding {
  readonly token: string;
  readonly embedded: boolean;
}

/** The page's state, and its connection to the server. */
export class PageSession {
  readonly connection: Connection;
  /** Set in the embedded view, which has no controls. */
  readonly embedding: Embedding | undefined;
  readonly pictureStore = new PictureStore({
    subscriptionsChanged: () => this.#sendView(),
    failed: (reason) => this.showNotice(`This browser cannot show a picture: ${reason}`),
  });
  readonly transfers = new TransferStore({
    send: (message) => this.send(message),
    showNotice: (text) => this.showNotice(text),
  });
  /** Stops that were pressed, which the server has yet to take. `null` is for every robot. */
  readonly unsentStops = new Stored<readonly (string | null)[]>("session", "stops", []);
  readonly chosen: ChosenRobot;
  /** What the fleet view is narrowed to. */
  search = "";
  /** When Stop all was last pressed on this page, by the backend's clock. */
  stoppedAllAtMs = Number.NEGATIVE_INFINITY;
  replica = new StateReplica();
  /** The hello of the server that `replica` is from. */
  hello: Hello | undefined;
  readonly #token: string;
  readonly #ownUrl = new URL(".", document.baseURI).href;
  readonly #listeners = new Set<() => void>();
  readonly #viewer = claimViewerId();
  /** The hello of a socket whose first update is yet to come. */
  #pendingHello: Hello | undefined;
  #time: (Update["time"] & { readonly host: HostClock }) | undefined;
  #viewedRobot: string | undefined;
  #refreshedAtMs = 0;
  #notice: { readonly text: string; readonly atMs: number } | undefined;

  constructor({ token, robot, embedded }: PageLink) {
    this.#token = token;
    this.embedding = embedded ? { robot } : undefined;
    // A page that cannot sign in must leave Back leading to the console that linked to it.
    this.chosen = new ChosenRobot(() => this.#handleViewChange(), embedded || token === "" ? null : robot);
    this.connection = new Connection(token, {
      ready: () => {
        for (const robot of this.unsentStops.value) this.send({ type: "stop", robot });
        this.pictureStore.resubscribe();
      },
      message: (message) => this.#receive(message),
      picture: (bytes) =>
        this.#after(this.pictureStore.add(bytes), (heldMs) => this.send({ type: "got_picture", heldMs })),
      closed: () => {
        this.transfers.handleDisconnect();
        this.refresh();
      },
    });
    setInterval(() => this.#tick(), TICK_MS);
    document.addEventListener("visibilitychange", () => this.#handleViewChange());
  }

  /** The receiver is there, and `replica` is current. */
  get live(): boolean {
    return this.connection.alive && this.#time?.host === this.connection.host;
  }

  /** Whether the page shows its stop button. A page that has been refused does not, and so accepts no stop by key either. */
  get canStop(): boolean {
    return this.hello?.readOnly === false && this.connection.refusal === undefined && !this.embedding;
  }

  /** The server checks this too. The page asks, so as to offer nothing that would be refused. */
  hasRole(least: Role): boolean {
    return this.hello !== undefined && hasRole(this.hello.user, least);
  }

  /** The condition to show while the session is not `live`. */
  get outage(): Condition | undefined {
    if (this.live) return undefined;
    return this.hello?.mode === "replay" ? REPLAY_GONE : GONE;
  }

  /** An upper bound on the present time on the backend's clock. */
  get nowMs(): number {
    if (!this.#time) return 0;
    const { host, hostMs, backendMs, rate } = this.#time;
    return backendMs + rate * (host.latest(this.connection.clock.now()) - hostMs);
  }

  /** The timestamp for a command that is given at this moment. It is valid only while `live`. */
  get madeAtMs(): number {
    return this.connection.host.earliest(this.connection.clock.now());
  }

  /** The other receivers, by name. */
  get peers(): Map<string, Peer> {
    return peersOf(this.replica.cluster, this.nowMs, this.#ownUrl);
  }

  /** The robot that the page is about, at whichever receiver. There is none in the fleet view. */
  get subject(): string | undefined {
    const { robots, remoteRobots, names } = this.replica;
    const named = this.embedding?.robot ?? null;
    if (named === null && names.length === 1) return names[0];
    if (named === null && this.embedding && robots.size === 1) return robots.keys().next().value;
    const name = named ?? this.chosen.value;
    return name !== null && (robots.has(name) || remoteRobots.has(name)) ? name : undefined;
  }

  /** The robot that is shown in full, which is the subject unless that is at another receiver. */
  get robot(): string | undefined {
    return this.robotRow?.name;
  }

  get robotRow(): RobotRow | undefined {
    const { subject } = this;
    return subject === undefined ? undefined : this.replica.localRobot(subject);
  }

  /** The lease on the robot that is shown in full. */
  get lease(): LeaseRow | undefined {
    return this.replica.leases.find(({ robot }) => robot === this.robot);
  }

  get notice(): string | undefined {
    return this.#notice && this.connection.clock.now() - this.#notice.atMs < NOTICE_MS ? this.#notice.text : undefined;
  }

  showNotice(text: string): void {
    this.#notice = { text, atMs: this.connection.clock.now() };
    this.refresh();
  }

  setSearch(text: string): void {
    this.search = text;
    this.refresh();
  }

  /** A named user is the same at every receiver, and arrives signed in. The single token is this receiver's alone. */
  addressOf(robot: string, peer: Peer): string | undefined {
    return robotAddress(peer, robot, this.hello?.user.named ? this.#token : undefined);
  }

  prefer<Value>(preference: Stored<Value>, value: Value): void {
    preference.set(value);
    this.refresh();
  }

  send(message: ViewerMessage): void {
    this.connection.send(message);
  }

  /** Unlike any other message, a stop waits for the next socket if this one fails, even across a reload. */
  stop(robot: string | null): void {
    if (!this.canStop) return;
    if (robot === null) this.stoppedAllAtMs = this.nowMs;
    this.unsentStops.set([...this.#unsentBut(robot), robot]);
    this.send({ type: "stop", robot });
    this.refresh();
  }

  /** Returns a function that unsubscribes. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  refresh(): void {
    this.#refreshedAtMs = performance.now();
    for (const listener of this.#listeners) listener();
  }

  #tick(): void {
    const showsList = this.replica.names.length > SMALL_FLEET && this.subject === undefined;
    if (!showsList || performance.now() - this.#refreshedAtMs >= LIST_TICK_MS) this.refresh();
  }

  #unsentBut(robot: string | null): (string | null)[] {
    return this.unsentStops.value.filter((each) => each !== robot);
  }

  #handleViewChange(): void {
    // A hidden page has no subscriptions at the server.
    this.pictureStore.resubscribe();
    this.refresh();
  }

  /** Goes on with a message that has just come once `work` is done, unless its socket has been replaced by then. */
  #after(work: Promise<unknown> | undefined, proceed: (heldMs: number) => void): void {
    const { host, clock } = this.connection;
    const arrivedAtMs = clock.now();
    void Promise.resolve(work).then(() => host === this.connection.host && proceed(clock.now() - arrivedAtMs));
  }

  #sendView(): void {
    if (!this.connection.host.known) return;
    this.#viewedRobot = this.robot;
    const subscriptions = document.hidden ? [] : this.pictureStore.subscriptions;
    this.send({ type: "view", viewer: this.#viewer, robot: this.robot ?? null, subscriptions });
  }

  #receive(message: ServerMessage): void {
    if (message.type === "hello") {
      if (this.hello && message.buildId !== this.hello.buildId) location.reload();
      if (message.readOnly) this.unsentStops.set([]);
      this.#pendingHello = message;
    } else if (message.type === "update") {
      // A clock that moves in steps must not get ahead of the pictures that were sent before it.
      const pictures = message.time.rate === 0 ? this.pictureStore.settled : undefined;
      this.#after(pictures, (heldMs) => this.#update(message, heldMs));
    } else if (message.type === "stop_taken") this.unsentStops.set(this.#unsentBut(message.robot));
    else if (message.type === "transfer") this.transfers.handleUpdate(message);
    else if (message.type === "refusal") this.#showRefusal(message.message);
  }

  /** A command that was under way when control ended is refused, which must not replace the notice that says why. */
  #showRefusal(text: string): void {
    if (this.notice === undefined || !text.startsWith(NEEDS_CONTROL)) this.showNotice(text);
  }

  #update(update: Update, heldMs: number): void {
    this.#time = { ...update.time, host: this.connection.host };
    this.pictureStore.follow(update, this.replica.robots);
    if (this.#pendingHello) {
      // Another run may have another clock, by which the last one's pictures could pass for new.
      if (this.hello && this.hello.run !== this.#pendingHello.run) {
        this.pictureStore.clear();
        this.stoppedAllAtMs = Number.NEGATIVE_INFINITY;
      }
      [this.hello, this.#pendingHello, this.replica] = [this.#pendingHello, undefined, new StateReplica()];
    }
    const driven = this.lease?.holder === "you" ? this.robot : undefined;
    this.replica.apply(update, this.hello!.historyMs);
    // The only robot needs no choosing, and its driver must not lose it when others appear.
    if (driven !== undefined && this.subject === undefined && this.replica.robots.has(driven)) this.chosen.set(driven);
    this.send({ type: "got_update", heldMs });
    if (this.robot !== this.#viewedRobot) this.#sendView();
    // A replay's pictures have come just ahead of this. The next tick is soon enough for the rest, and for a large fleet's alerts.
    const alerted = update.alerts.rows.length > 0 && this.replica.names.length <= SMALL_FLEET;
    if (alerted || document.hidden || this.hello!.mode === "replay") this.refresh();
  }
}
