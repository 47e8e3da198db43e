import { monotonicMs } from "@emberlink/link";
import { RecentMap } from "@emberlink/protocol";
import type { Msg } from "@nats-io/transport-node";
import type { Broker } from "../broker/broker.js";
import { PEER_ROOT } from "../broker/subjects.js";

/** Longer than a receiver takes to act and tell the others, and short enough for a stop to wait for one that is dead. */
const TURN_MS = 250;
const MAX_TURNS = 3;
/** Beyond this many waiting requests, a receiver takes its turn at once. */
const MAX_REQUESTS = 1024;
/** Beyond this many robots whose stops are due, the link waits for them. */
const MAX_DUE = 16_384;
/** After this long at giving stops, the link is served before the rest. */
const SLICE_MS = 10;
const ANSWERED_SUBJECT = `${PEER_ROOT}.answered`;

/**
 * Every receiver hears a request to stop, so that no stalled one can swallow it as in a queue group. They take turns,
 * so that as a rule only one acts, and the id in its reply is that of the stop that holds.
 *
 * A stop costs writes to the disk, so all the requests for one robot that have arrived share one.
 */
export class StopTurns {
  readonly #broker: Broker;
  readonly #act: (robot: string | null, requests: Msg[]) => void;
  readonly #waiting = new Map<string, NodeJS.Timeout>();
  /** By robot, the requests for which it is this receiver's turn. */
  readonly #due = new Map<string | null, Msg[]>();
  /** In a cluster, word that a request was answered can overtake it. */
  readonly #answeredAtMs = new RecentMap<string, number>(MAX_REQUESTS);
  #next: NodeJS.Immediate | undefined;

  /** `act` gives one stop, and answers the requests with it. */
  constructor(broker: Broker, act: (robot: string | null, requests: Msg[]) => void) {
    this.#broker = broker;
    this.#act = act;
    broker.subscribe(ANSWERED_SUBJECT, (message) => this.#handleAnswered(message.string()));
  }

  /** Acts in this receiver's `turn`, of which the first is 0, unless another has answered by then. */
  take(robot: string | null, request: Msg, turn: number): void {
    const key = keyOf(request);
    const wasAnswered = monotonicMs() - (this.#answeredAtMs.get(key) ?? Number.NEGATIVE_INFINITY) < TURN_MS;
    this.#answeredAtMs.delete(key);
    const begin = (): void => this.#addDue(robot, request);
    if (turn === 0 || this.#waiting.has(key) || this.#waiting.size >= MAX_REQUESTS) begin();
    else if (!wasAnswered) {
      const timer = setTimeout(() => this.#waiting.delete(key) && begin(), Math.min(turn, MAX_TURNS) * TURN_MS);
      this.#waiting.set(key, timer);
    }
  }

  /** Gives the stops that are due. Those that wait for a turn are left to the other receivers. */
  close(): void {
    for (const timer of this.#waiting.values()) clearTimeout(timer);
    clearImmediate(this.#next);
    for (const robot of this.#due.keys()) this.#give(robot);
  }

  #addDue(robot: string | null, request: Msg): void {
    const requests = this.#due.get(robot) ?? [];
    this.#due.set(robot, requests);
    if (requests.push(request) >= MAX_REQUESTS || this.#due.size > MAX_DUE) this.#give(robot);
    this.#next ??= setImmediate(this.#giveDue);
  }

  readonly #giveDue = (): void => {
    const endMs = monotonicMs() + SLICE_MS;
    for (const robot of this.#due.keys()) {
      this.#give(robot);
      if (monotonicMs() > endMs) break;
    }
    this.#next = this.#due.size > 0 ? setImmediate(this.#giveDue) : undefined;
  };

  #give(robot: string | null): void {
    const requests = this.#due.get(robot)!;
    this.#due.delete(robot);
    this.#act(robot, requests);
    for (const request of requests) this.#broker.publish(ANSWERED_SUBJECT, keyOf(request));
  }

  #handleAnswered(key: string): void {
    clearTimeout(this.#waiting.get(key));
    if (!this.#waiting.delete(key)) this.#answeredAtMs.set(key, monotonicMs());
  }
}

function keyOf({ subject, reply }: Msg): string {
  return `${subject} ${reply}`;
}
