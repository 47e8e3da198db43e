import { EventEmitter } from "node:events";
import { reasonOf } from "@emberlink/config";
import { JetStreamApiError } from "@nats-io/jetstream";
import { PermissionViolationError } from "@nats-io/transport-node";
import type { Attempt, Destination } from "../../alert-queue/event-forwarder.js";
import type { DurableEvent } from "../../alert-queue/stored-event.js";
import { aborted, type Broker, type Connection } from "../broker/broker.js";
import { ensureStream, type StreamPlan } from "../broker/streams.js";
import { eventSubject, tokenOf } from "../broker/subjects.js";
import { eventLine } from "./event-line.js";

/** One alert of each robot of a full receiver takes one round trip. */
const WINDOW = 256;
/** Added to two round trips. A stream without a leader does not answer, so this is also how often it is tried. */
const TIMEOUT_MS = 1000;
/** Plain subscribers see every attempt, and a stream that says no is not mended in a moment. */
const RETRY_REFUSED_MS = 2000;
/** JetStream's `JSStreamMessageExceedsMaximumErr`. */
const MESSAGE_TOO_LARGE = 10_054;

interface OpenStream {
  readonly connection: Connection;
  readonly timeoutMs: number;
}

/** Puts events in a JetStream stream, which takes each once by its `Nats-Msg-Id`. */
export class StreamDestination<Event extends DurableEvent>
  extends EventEmitter<{ open: []; stored: [Event] }>
  implements Destination<Event>
{
  readonly name: string;
  readonly takes: string;
  readonly warningCode = "nats";
  readonly #plan: StreamPlan;
  readonly #receiverName: string;
  /** How to end each attempt that is in flight. */
  readonly #inFlight = new Set<(attempt: Attempt) => void>();
  #open: OpenStream | undefined;
  #checking = false;

  constructor(broker: Broker, plan: StreamPlan, takes: string) {
    super();
    this.name = `NATS stream ${plan.name}`;
    this.takes = takes;
    this.#plan = plan;
    this.#receiverName = broker.name;
    broker.on("disconnect", () => {
      this.#open = undefined;
      this.#endAttempts();
    });
    broker.whileConnected(`cannot open the stream ${plan.name}`, async (connection) => {
      await ensureStream(connection, plan);
      const timeoutMs = TIMEOUT_MS + 2 * (await connection.nats.rtt());
      if (connection.signal.aborted) return;
      this.#open = { connection, timeoutMs };
      this.emit("open");
      await aborted(connection.signal);
    });
  }

  get window(): number {
    return this.#open ? WINDOW : 0;
  }

  deliver(eventNow: () => Event, signal: AbortSignal, key: string): Promise<Attempt> {
    // The same listener is added only once.
    signal.addEventListener("abort", this.#endAttempts);
    return new Promise((resolve) => {
      const settle = (attempt: Attempt): void => {
        this.#inFlight.delete(settle);
        resolve(attempt);
      };
      this.#inFlight.add(settle);
      void this.#publish(this.#open!, eventNow(), key).then(settle);
    });
  }

  readonly #endAttempts = (): void => {
    for (const settle of this.#inFlight) settle({ result: "unavailable", reason: "the connection was lost" });
  };

  async #publish({ connection, timeoutMs }: OpenStream, event: Event, key: string): Promise<Attempt> {
    const streamName = this.#plan.name;
    const options = { msgID: messageIdOf(event, key), expect: { streamName }, timeout: timeoutMs };
    try {
      const line = eventLine(event, this.#receiverName);
      const { stream } = await connection.jetstream.publish(eventSubject(event.robot, event.type), line, options);
      // Any subscriber can answer the request, and the client takes any JSON for the stream's answer.
      if (stream !== streamName) return { result: "unavailable", reason: "a subscriber answers in its place" };
    } catch (error) {
      return this.#judge(error, connection);
    }
    this.emit("stored", event);
    return { result: "delivered" };
  }

  #judge(error: unknown, connection: Connection): Attempt {
    if (error instanceof JetStreamApiError) {
      const reason = `it answers "${reasonOf(error)}"`;
      if (error.code === MESSAGE_TOO_LARGE) return { result: "refused", reason, blamesEvent: true };
      return { result: "unavailable", reason, retryAfterMs: RETRY_REFUSED_MS };
    }
    if (error instanceof Error && error.cause instanceof PermissionViolationError) {
      const reason = `this receiver's NATS user lacks a permission for ${this.#plan.subjects.join(" or ")}`;
      return { result: "refused", reason, blamesEvent: false };
    }
    this.#checkStream(connection);
    return { result: "unavailable", reason: "it does not answer" };
  }

  /** A stream that has been deleted is as silent as one that has no leader. */
  #checkStream(connection: Connection): void {
    if (this.#checking) return;
    this.#checking = true;
    const done = (): void => {
      this.#checking = false;
    };
    ensureStream(connection, this.#plan).then(done, done);
  }
}

/** Two receivers give the same id to one alert, and to its acknowledgement. */
function messageIdOf(event: DurableEvent, key: string): string {
  return `${tokenOf(event.robot)}.${event.type}.${event.type === "audit" ? key : tokenOf(event.id)}`;
}
