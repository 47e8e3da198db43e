import type { Picture, Receiver } from "@emberlink/link";
import { enlist, type Subscriber, type Take } from "./channel.js";

/** A picture, and the time at which its ages held. */
export interface HeldPicture {
  readonly picture: Picture;
  readonly atMs: number;
}

/** Turns a picture into a message. It returns `undefined` for a picture that has no such form. */
export type Encode = (held: HeldPicture) => Promise<Uint8Array | undefined>;

/** One stream's newest picture. It is read only while someone subscribes, and encoded only when someone is ready for it. */
export class PictureFeed {
  readonly #pictures: (signal: AbortSignal) => AsyncIterable<Picture>;
  readonly #now: () => number;
  readonly #subscribers = new Set<Subscriber>();
  #reading: AbortController | undefined;
  /** Clients share the messages that are made of it. */
  #newest: (HeldPicture & { readonly messages: Map<Encode, ReturnType<Encode>> }) | undefined;

  constructor(receiver: Receiver, robot: string, stream: string, now: () => number) {
    this.#pictures = (signal) => receiver.pictures({ robot, stream, signal });
    this.#now = now;
  }

  /** `onSent` gets each picture that the subscriber takes. */
  subscribe(subscriber: Subscriber, encode: Encode, onSent: (held: HeldPicture) => void = () => {}): Take {
    enlist(this.#subscribers, subscriber);
    subscriber.signal.addEventListener("abort", () => this.#subscribers.size === 0 && this.#stop());
    if (this.#newest) subscriber.wake();
    if (!this.#reading) void this.#read();
    return async () => {
      const newest = this.#newest;
      if (!newest) return [];
      if (!newest.messages.has(encode)) newest.messages.set(encode, encode(newest));
      const message = await newest.messages.get(encode);
      if (message) onSent(newest);
      return message ? [message] : [];
    };
  }

  async #read(): Promise<void> {
    this.#reading = new AbortController();
    const { signal } = this.#reading;
    for await (const picture of this.#pictures(signal)) {
      if (signal.aborted) return;
      this.#newest = { picture, atMs: this.#now(), messages: new Map() };
      for (const subscriber of this.#subscribers) subscriber.wake();
    }
  }

  #stop(): void {
    this.#reading?.abort();
    this.#reading = this.#newest = undefined;
  }
}
