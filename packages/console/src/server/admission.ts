import type { IncomingMessage } from "node:http";
import type { WebSocket } from "ws";
import type { Accounts } from "./access/accounts.js";
import { hasRole, type User } from "./access/user.js";
import { hashToken } from "./access/users-file.js";
import { offeredToken } from "./http/request-checks.js";
import { REFUSAL_CODES, type Refusal } from "./refusals.js";
import type { Viewer } from "./viewer.js";
import type { SignOutReason, ViewerHub } from "./viewer-hub.js";

export const MAX_VIEWERS = 32;
/** When the console is full, a viewer that has been silent for this long is dropped to make room. */
const HUNG_MS = 10_000;
/** A browser answers a ping even if its page is busy or asleep, so one that has answered none for `GONE_MS` has left. */
const PING_MS = 5000;
const GONE_MS = 30_000;
const CLOSING_MS = 1000;
/** The pages of a user who was removed, or whose time is up, stay open for at most this long. */
const REVIEW_MS = 100;

interface Admitted {
  readonly socket: WebSocket;
  readonly viewer: Viewer;
  readonly tokenHash: string;
  /** Counted and not timed, so that a pause of this process drops nobody. */
  unansweredPings: number;
}

/** Decides which sockets become the hub's viewers, and for how long. */
export class Admission {
  readonly #hub: ViewerHub;
  readonly #accounts: Accounts;
  readonly #admitted = new Map<WebSocket, Admitted>();
  readonly #reviewer = setInterval(() => this.#review(), REVIEW_MS).unref();
  readonly #pinger = setInterval(() => this.#ping(), PING_MS).unref();

  constructor(hub: ViewerHub, accounts: Accounts) {
    this.#hub = hub;
    this.#accounts = accounts;
  }

  /** `address` is the client's, for the audit log. */
  async admit(socket: WebSocket, { headers }: IncomingMessage, address: string): Promise<void> {
    socket.on("error", () => this.remove(socket));
    const tokenHash = hashToken(offeredToken(headers));
    if (this.#accounts.userOf(tokenHash) === "unknown") {
      // Its user may have been added a moment ago. A known token does not wait for the disk.
      socket.pause();
      await this.#accounts.refresh();
      socket.resume();
      if (socket.readyState !== socket.OPEN) return;
    }
    const user = this.#accounts.userOf(tokenHash);
    if (typeof user === "string") return this.#refuse(socket, user);
    if (!this.#hub.limiter.allow(user)) return this.#refuse(socket, "full");
    if (this.#admitted.size === MAX_VIEWERS && !this.#makeRoomFor(user)) return this.#refuse(socket, "full");
    const viewer = this.#hub.addViewer(socket, user, address);
    const admitted = { socket, viewer, tokenHash, unansweredPings: 0 };
    this.#admitted.set(socket, admitted);
    // On a slow path the ping may wait behind a picture, while the page's own messages still come.
    for (const event of ["pong", "message"]) socket.on(event, () => Object.assign(admitted, { unansweredPings: 0 }));
    socket.on("message", (data) => this.#admitted.has(socket) && void this.#hub.receive(viewer, data.toString()));
    socket.on("close", () => this.remove(socket));
  }

  remove(socket: WebSocket): void {
    this.#signOut(socket, "closed");
    socket.terminate();
  }

  close(): void {
    clearInterval(this.#reviewer);
    clearInterval(this.#pinger);
  }

  /** Customers who watch must not keep a driver out, so the newest page of a mere viewer gives way to one. */
  #makeRoomFor(user: User): boolean {
    const all = [...this.#admitted.values()];
    const quietest = all.reduce((a, b) => (a.viewer.receivedAtMs <= b.viewer.receivedAtMs ? a : b));
    const hung = this.#hub.nowMs() - quietest.viewer.receivedAtMs >= HUNG_MS;
    const outranked = all.findLast(({ viewer }) => hasRole(user, "driver") && !hasRole(viewer.user, "driver"));
    const leaving = hung ? quietest : outranked;
    if (leaving) this.#refuse(leaving.socket, "full");
    return leaving !== undefined;
  }

  #review(): void {
    this.#accounts.refreshInBackground();
    for (const { socket, viewer, tokenHash } of this.#admitted.values()) {
      const user = this.#accounts.userOf(tokenHash);
      if (typeof user === "string") this.#refuse(socket, user, user === "expired" ? "expired" : "removed");
      // The file was edited. The page connects again, with what it may now do.
      else if (user !== viewer.user) this.remove(socket);
    }
  }

  /** A page whose network has gone sends no close. It would still be listed as watching, and keep its user's transfers. */
  #ping(): void {
    for (const admitted of this.#admitted.values()) {
      if (admitted.unansweredPings++ < GONE_MS / PING_MS) admitted.socket.ping();
      else this.remove(admitted.socket);
    }
  }

  #refuse(socket: WebSocket, refusal: Refusal, reason: SignOutReason = "closed"): void {
    this.#signOut(socket, reason);
    socket.close(REFUSAL_CODES[refusal]);
    setTimeout(() => socket.terminate(), CLOSING_MS).unref();
  }

  #signOut(socket: WebSocket, reason: SignOutReason): void {
    const admitted = this.#admitted.get(socket);
    if (this.#admitted.delete(socket)) this.#hub.removeViewer(admitted!.viewer, reason);
  }
}
