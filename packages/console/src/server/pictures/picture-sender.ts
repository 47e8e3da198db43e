import { reasonOf } from "@emberlink/config";
import type { Picture } from "@emberlink/link";
import type { ConsoleState } from "../state/console-state.js";
import type { Pointer, Subscription } from "../viewer-message.js";
import { Feed, type FeedCoder } from "./feed.js";
import { Pacer } from "./pacer.js";
import type { PictureCoder } from "./picture-coder.js";

/** Beside a picture that is shown in full, the tiles together get this share of the viewer's rate. */
const TILES_SHARE = 1 / 4;

/** What all viewers' senders share. */
export interface PictureSource {
  readonly state: Pick<ConsoleState, "epoch" | "picture">;
  readonly coder: FeedCoder & Pick<PictureCoder, "inTurn">;
  nowMs(): number;
}

export interface PictureOutput {
  /** The viewer's role does not let it drive. */
  readonly watchOnly: boolean;
  /** False while the socket holds too much that it has not written. */
  isWritable(): boolean;
  send(message: Uint8Array): void;
  refuse(message: string): void;
}

/** Sends one viewer its pictures. Each is chosen only when it can be coded and sent at once, so none queues. */
export class PictureSender {
  readonly pacer: Pacer;
  readonly #source: PictureSource;
  readonly #output: PictureOutput;
  /** By subscription. The one that was served longest ago comes first. */
  readonly #feeds = new Map<number, Feed>();
  readonly #jobs = new Map<Feed, Promise<void>>();
  /** The feeds that must send a picture before `done` is called. */
  #catchUp: { readonly feeds: Set<Feed>; done(): void } | undefined;
  #tiles = 0;
  #failed = false;

  constructor(source: PictureSource, output: PictureOutput) {
    this.#source = source;
    this.#output = output;
    this.pacer = new Pacer(source.nowMs());
  }

  /** A subscription whose id is known goes on as it was. */
  subscribe(subscriptions: readonly Subscription[]): void {
    const ids = new Set(subscriptions.map(({ id }) => id));
    for (const [id, feed] of this.#feeds) {
      if (ids.has(id)) continue;
      this.#feeds.delete(id);
      this.#catchUp?.feeds.delete(feed);
      if (!this.#jobs.has(feed)) void feed.close();
    }
    for (const subscription of subscriptions)
      if (!this.#feeds.has(subscription.id))
        this.#feeds.set(subscription.id, new Feed(subscription, this.#source.coder, this.#output.watchOnly));
    this.#tiles = [...this.#feeds.values()].filter(({ subscription }) => subscription.small).length;
  }

  measure(id: number, pointer: Pointer | undefined): void {
    const feed = this.#feeds.get(id);
    if (feed) feed.measuring = { pointer };
    this.flush();
  }

  confirm(heldMs: number): void {
    this.pacer.noteConfirmed(heldMs, this.#source.nowMs());
    this.flush();
  }

  offer(picture: Picture): void {
    for (const { subscription } of this.#feeds.values()) {
      if (subscription.robot !== picture.robot || subscription.stream !== picture.stream) continue;
      this.flush();
      return;
    }
  }

  /** Calls `done` once the viewer has been sent each stream's present picture, or a later one. */
  catchUp(done: () => void): void {
    this.#catchUp = { feeds: new Set(this.#feeds.values()), done };
    this.flush();
  }

  /** Starts to code whatever is due. */
  flush(): void {
    const nowMs = this.#source.nowMs();
    // Tiles are coded one at a time, so that a fleet of them cannot keep another picture waiting.
    let tileBusy = [...this.#jobs.keys()].some(({ subscription }) => subscription.small);
    for (const feed of [...this.#feeds.values()]) {
      if (this.#jobs.has(feed)) continue;
      // A socket can outlast its page by many minutes, and other viewers may need the encoder.
      if (this.pacer.isHung(nowMs)) void feed.close();
      const picture = this.#pictureOf(feed);
      if (!picture || feed.has(picture)) this.#catchUp?.feeds.delete(feed);
      if (!picture || (tileBusy && feed.subscription.small)) continue;
      const due =
        this.#catchUp?.feeds.has(feed) ||
        feed.isDue(picture, this.#shareOf(feed) * this.pacer.bytesPerMs(nowMs), nowMs);
      if (!due || !this.pacer.maySend(nowMs) || !this.#output.isWritable()) continue;
      tileBusy ||= feed.subscription.small;
      this.#start(feed);
    }
    const catchUp = this.#catchUp;
    if (catchUp?.feeds.size !== 0) return;
    this.#catchUp = undefined;
    catchUp.done();
  }

  async close(): Promise<void> {
    const feeds = [...this.#feeds.values()];
    this.#feeds.clear();
    this.#catchUp = undefined;
    await Promise.all([...this.#jobs.values(), ...feeds.map((feed) => this.#jobs.has(feed) || feed.close())]);
  }

  #start(feed: Feed): void {
    this.#feeds.delete(feed.subscription.id);
    this.#feeds.set(feed.subscription.id, feed);
    const job = this.#source.coder
      .inTurn(() => this.#send(feed), this.#output.watchOnly)
      .then(async () => {
        this.#jobs.delete(feed);
        if (!this.#isWanted(feed)) await feed.close();
        this.flush();
      });
    this.#jobs.set(feed, job);
  }

  async #send(feed: Feed): Promise<void> {
    const picture = this.#pictureOf(feed);
    if (!picture || !this.#isWanted(feed)) return;
    const [nowMs, catchUp] = [this.#source.nowMs(), this.#catchUp];
    const mostBytes = this.#shareOf(feed) * this.pacer.budgetBytes(feed.codedAtMs, nowMs);
    try {
      const message = await feed.code(picture, this.#source.state.epoch, mostBytes, nowMs);
      if (!this.#isWanted(feed)) return;
      this.#output.send(message);
      this.pacer.noteSent(message.length, this.#source.nowMs());
    } catch (error) {
      // A failure here costs this viewer its pictures, and must not end the link.
      if (!this.#failed) this.#output.refuse(`the receiver cannot code a picture for this page: ${reasonOf(error)}`);
      this.#failed = true;
      await feed.close();
    } finally {
      catchUp?.feeds.delete(feed);
    }
  }

  #isWanted(feed: Feed): boolean {
    return this.#feeds.get(feed.subscription.id) === feed;
  }

  #pictureOf({ subscription: { robot, stream } }: Feed): Picture | undefined {
    return this.#source.state.picture(robot, stream);
  }

  #shareOf({ subscription }: Feed): number {
    const full = this.#feeds.size - this.#tiles;
    const tilesShare = full === 0 ? 1 : this.#tiles === 0 ? 0 : TILES_SHARE;
    return subscription.small ? tilesShare / this.#tiles : (1 - tilesShare) / full;
  }
}
