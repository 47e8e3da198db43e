import type { StatusEvent } from "../events.js";
import type { LogEntry } from "./bounded-log.js";
import type { ChangeJournal } from "./change-journal.js";
import type { EventLog, EventReader } from "./event-log.js";

interface LogSource {
  readonly log: EventLog;
  status(): StatusEvent;
}

/**
 * Returns a reader that takes stops first, and then one event of each robot in turn. Audit events alternate with the
 * robots', so that neither can hold up the other. `sessions` must return the same array until the sessions change, and
 * `journal` must have each session whose log changes.
 */
export function fleetReader(
  nextStop: LogEntry,
  nextAudit: LogEntry,
  now: () => number,
  sessions: () => readonly LogSource[],
  journal: Pick<ChangeJournal<LogSource>, "reader">,
): EventReader {
  /** A session that has left the fleet stays until its log has been read. */
  const readers = new Map<LogSource, EventReader>();
  /** The sessions that may have something. The one whose turn it is comes first. */
  const due = new Set<LogSource>();
  const nextChanges = journal.reader();
  let known: readonly LogSource[] = [];
  const follow = (): void => {
    known = sessions();
    for (const session of known.filter((each) => !readers.has(each)))
      readers.set(
        session,
        session.log.reader(now, () => (known.includes(session) ? session.status() : undefined)),
      );
    for (const session of readers.keys()) due.add(session);
  };
  follow();

  const nextOfRobots: EventReader = () => {
    if (known !== sessions()) follow();
    for (const session of nextChanges() ?? readers.keys()) due.add(session);
    for (const session of due) {
      due.delete(session);
      const event = readers.get(session)?.();
      if (event) {
        due.add(session);
        return event;
      }
      if (!known.includes(session)) readers.delete(session);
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
