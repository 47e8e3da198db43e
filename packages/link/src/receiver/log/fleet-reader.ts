import type { StatusEvent } from "../events.js";
import type { LogEntry } from "./bounded-log.js";
import type { EventLog, EventReader } from "./event-log.js";

interface LogSource {
  readonly log: EventLog;
  status(): StatusEvent;
}

interface Cursor {
  readonly session: LogSource;
  readonly log: EventLog;
  readonly next: EventReader;
  /** The log's `changes` when it last had nothing more. */
  changesRead: number;
}

/**
 * Returns a reader that takes stops first, and then one event of each robot in turn. Audit events alternate with the
 * robots', so that neither can hold up the other. `sessions` must return the same array until the sessions change.
 */
export function fleetReader(
  nextStop: LogEntry,
  nextAudit: LogEntry,
  now: () => number,
  sessions: () => readonly LogSource[],
): EventReader {
  /** The session whose turn it is comes first. One that has left the fleet stays until its log has been read. */
  const cursors = new Map<LogSource, Cursor>();
  let known: readonly LogSource[] = [];
  const follow = (): void => {
    known = sessions();
    for (const session of known.filter((each) => !cursors.has(each))) {
      const next = session.log.reader(now, () => (known.includes(session) ? session.status() : undefined));
      cursors.set(session, { session, log: session.log, next, changesRead: -1 });
    }
  };
  follow();

  const nextOfRobots: EventReader = () => {
    if (known !== sessions()) follow();
    for (const cursor of cursors.values()) {
      const { session, log } = cursor;
      if (cursor.changesRead === log.changes) continue;
      const event = cursor.next();
      if (event || !known.includes(session)) cursors.delete(session);
      if (event) {
        cursors.set(session, cursor);
        return event;
      }
      cursor.changesRead = log.changes;
    }
    return undefined;
  };

  let auditWasLast = false;
  return () => {
    const event = nextStop(now()) ?? (auditWasLast ? nextOfRobots() : undefined) ?? nextAudit(now()) ?? nextOfRobots();
    auditWasLast = event?.type === "audit";
    return event;
  };
}
