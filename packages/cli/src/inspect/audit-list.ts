import { isViewerAction } from "@emberlink/adapters/audit";
import { EventFormatter, type RecordedEvent } from "@emberlink/adapters/mcap";
import type { AuditEvent } from "@emberlink/link";
import { RecentMap } from "@emberlink/protocol";

const MAX_ENTRIES = 100_000;
/** Sign-ins, sign-outs and stops get no more of the entries than this. */
const MAX_VIEWER_ENTRIES = MAX_ENTRIES / 2;
/** An outcome comes within 10 s of its command, which is fewer than this many commands in the largest fleet. */
const REMEMBERED_RESULTS = 32_768;

/** What became of a command or a release. */
interface Result {
  outcome?: string;
  /** Why the link refused it, or else why the robot's program did. */
  refusal?: string;
}

type WithoutKeys<Union, Keys extends PropertyKey> = Union extends unknown ? Omit<Union, Keys> : never;
export type AuditRow = WithoutKeys<AuditEvent, "type" | "monotonicMs"> & Result & { atMs: number; text: string };

/** A recording's audit events, each with its outcome if it has one. */
export class AuditList {
  omitted = 0;
  #viewerActions = 0;
  readonly #formatter = new EventFormatter();
  readonly #entries: { readonly row: AuditRow; readonly result: Result | undefined }[] = [];
  /** By robot and id. An outcome may be recorded before its audit event, or after it. */
  readonly #results = new RecentMap<string, Result>(REMEMBERED_RESULTS);

  get rows(): AuditRow[] {
    return this.#entries.map(({ row, result }) => ({ ...row, ...result }));
  }

  add(event: RecordedEvent, atMs: number): void {
    if (event.type === "controls") this.#formatter.formatEvent(event);
    else if (event.type === "refusal") this.#resultOf(event).refusal = event.reason;
    else if (event.type === "outcome" && event.of !== "message")
      Object.assign(this.#resultOf(event), { outcome: event.outcome }, event.reason && { refusal: event.reason });
    else if (event.type === "audit" && !this.#admits(event)) this.omitted += 1;
    else if (event.type === "audit") {
      const { type, monotonicMs, ...fields } = event;
      const row = { atMs: Math.round(atMs), ...fields, text: this.#formatter.formatEvent(event)[0]!.text };
      const hasResult = event.action === "command" || event.action === "release";
      this.#entries.push({ row, result: hasResult ? this.#resultOf(event) : undefined });
    }
  }

  #admits(event: AuditEvent): boolean {
    return this.#entries.length < MAX_ENTRIES && !(isViewerAction(event) && ++this.#viewerActions > MAX_VIEWER_ENTRIES);
  }

  #resultOf({ robot, id }: { readonly robot: string | null; readonly id: string | null }): Result {
    return this.#results.touch(`${robot}\0${id}`, () => ({}));
  }
}
