// Gives messages to programs, so that a sender hears "delivered" only when one of them has its message.

import type { Delivery } from "@emberlink/protocol";

interface Attempt {
  readonly finish: (handed: boolean) => void;
  /** Those readers of the event that have it by being given it. */
  takers: number;
  /** Those that are passing it on, and have yet to say how that went. */
  deferred: number;
  decided: boolean;
}

const attempts = new WeakMap<object, Attempt>();

/** Gives `event` back, to be given to so many readers in this turn of the event loop, unless its message has been discarded. */
export function handOver<Event extends object>(
  delivery: Delivery,
  event: Event,
  nowMs: number,
  readers: number = 1,
): Event | undefined {
  const finish = delivery.begin(nowMs);
  if (!finish) return undefined;
  const attempt = { finish, takers: readers, deferred: 1, decided: false };
  attempts.set(event, attempt);
  setImmediate(() => {
    attempts.delete(event);
    report(attempt, attempt.takers > 0);
  });
  return event;
}

/**
 * For a reader that only passes events on, to a socket or a file, and may fail to. Call it as soon as the event is
 * read, and call the result once, with whether the event got there. It does nothing for an event that is no message.
 */
export function deferReceipt(event: object): (handed: boolean) => void {
  const attempt = attempts.get(event);
  if (!attempt) return () => {};
  attempt.takers -= 1;
  attempt.deferred += 1;
  return (handed) => report(attempt, handed);
}

function report(attempt: Attempt, handed: boolean): void {
  attempt.deferred -= 1;
  if (attempt.decided || (!handed && attempt.deferred > 0)) return;
  attempt.decided = true;
  attempt.finish(handed);
}
