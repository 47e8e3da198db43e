import { type ByteStream, EmberlinkError } from "@emberlink/protocol";
import { frameMessage, MessageReader } from "./framing.js";
import type { Exchange, Message } from "./messages.js";

/** An exchange on a byte stream of the link. */
export class StreamExchange implements Exchange {
  readonly stream: ByteStream;
  readonly #wake: () => void;
  readonly #reader: MessageReader;
  readonly #ending = new AbortController();
  #onChange: (() => void) | undefined;

  /** `wake` runs the stream's endpoint soon. */
  constructor(stream: ByteStream, wake: () => void, signal?: AbortSignal) {
    this.stream = stream;
    this.#wake = wake;
    this.#reader = new MessageReader(() => stream.read());
    const abort = (): void => this.close();
    signal?.addEventListener("abort", abort, { signal: this.ended });
    stream.onChange = () => {
      if (stream.closed)
        this.#ending.abort(
          signal?.reason ?? new EmberlinkError("interrupted", "the connection to the robot has ended"),
        );
      this.#onChange?.();
    };
  }

  get ended(): AbortSignal {
    return this.#ending.signal;
  }

  send(message: Message): void {
    this.ended.throwIfAborted();
    this.stream.write(frameMessage(message));
    this.#wake();
  }

  async receive(): Promise<Message> {
    const message = await this.#until(() => this.#reader.next());
    // Reading may have made credit due.
    this.#wake();
    if (message.type === "error") throw new EmberlinkError(message.code, message.message);
    return message;
  }

  /** Sends once most of what went before has left. It must not be called while `receive` waits. */
  async sendPaced(message: Message): Promise<void> {
    await this.#until(() => this.stream.writable || undefined);
    this.send(message);
  }

  close(): void {
    this.stream.close();
    this.#wake();
  }

  async #until<Value>(poll: () => Value | undefined): Promise<Value> {
    for (;;) {
      this.ended.throwIfAborted();
      const value = poll();
      if (value !== undefined) return value;
      await new Promise<void>((resolve) => {
        this.#onChange = resolve;
      });
    }
  }
}
