import { isDeepStrictEqual } from "node:util";
import type { DeclaredCommand, OutcomeEvent, RefusalEvent } from "@emberlink/link";
import type { ControlRow, ControlUse } from "../messages.js";

/** An outcome or a refusal is not matched with its use once the control has had this many newer ones. */
const MAX_REMEMBERED = 16;

/** The key is the reason for a refusal, or else the outcome. */
const PROBLEMS: Readonly<Record<string, string>> = {
  expired: "Did not arrive in time",
  unknown: "Not confirmed, so it may not have arrived",
  replaced: "Did not arrive, because a newer command replaced it",
  stopped: "Refused: a stop holds",
  old_picture: "Refused: the picture was too old",
  no_picture: "Refused: the picture was not whole",
  clash: "Refused: two robots share this key",
  no_listener: "Refused: no program on the robot listens for commands",
};

interface RowStore {
  get(name: string): ControlRow | undefined;
  set(name: string, row: ControlRow): void;
  delete(name: string): void;
}

/** Keeps a row for each control of one robot, with what came of its last use. Times are on the backend's clock. */
export class ControlRows {
  readonly #rows: RowStore;
  /** For each declared control, the ids of its latest commands, oldest first. A use that was not sent has none. */
  #ids = new Map<string, readonly (string | undefined)[]>();

  constructor(rows: RowStore) {
    this.#rows = rows;
  }

  declare(commands: readonly DeclaredCommand[]): void {
    const before = this.#ids;
    this.#ids = new Map();
    for (const { name, control, stream, duringStop = false } of commands) {
      if (!control) continue;
      const declared = { name, order: this.#ids.size, control, stream, duringStop };
      const row = this.#rows.get(name);
      const kept = row?.control.kind === control.kind ? row : { use: null, problem: null };
      if (!isDeepStrictEqual(row, { ...kept, ...declared })) this.#rows.set(name, { ...kept, ...declared });
      this.#ids.set(name, before.get(name) ?? []);
    }
    for (const name of before.keys()) if (!this.#ids.has(name)) this.#rows.delete(name);
  }

  /** `id` is that of the command, if one was sent. */
  addUse(name: string, use: Omit<ControlUse, "state">, id: string | undefined): void {
    const row = this.#rows.get(name);
    if (!row) return;
    this.#ids.set(name, [...this.#ids.get(name)!, id].slice(-MAX_REMEMBERED));
    // Each press counts, so a new one must not clear a problem that its user had yet to see.
    const unseen = row.control.kind === "button" && row.problem && row.problem.atMs > use.atMs;
    const problem = unseen ? { ...row.problem, earlier: true } : null;
    this.#rows.set(name, { ...row, use: { ...use, state: "sent" }, problem });
  }

  /** The last use did not take effect. */
  fail(name: string, text: string, atMs: number): void {
    const row = this.#rows.get(name);
    if (!row) return;
    const use = row.use && ({ ...row.use, state: "failed" } as const);
    this.#rows.set(name, { ...row, use, problem: { text, atMs, earlier: false } });
  }

  handleOutcome(event: OutcomeEvent, nowMs: number): void {
    if (event.of !== "command") return;
    const { name, id, outcome, reason } = event;
    const [row, ids] = [this.#rows.get(name), this.#ids.get(name)];
    if (!row?.use || !ids?.includes(id)) return;
    if (outcome !== "delivered") this.#addProblem(row, id, PROBLEMS[reason ?? outcome] ?? `Refused: ${reason}`, nowMs);
    // The program's refusal can come before the link's outcome.
    else if (id === ids.at(-1) && row.use.state === "sent")
      this.#rows.set(name, { ...row, use: { ...row.use, state: "delivered" } });
  }

  handleRefusal({ name, id, reason }: RefusalEvent, nowMs: number): void {
    const row = this.#rows.get(name);
    if (row) this.#addProblem(row, id, `Refused: ${reason}`, nowMs);
  }

  #addProblem(row: ControlRow, id: string | null, text: string, atMs: number): void {
    const ids = this.#ids.get(row.name)!;
    if (id === null || id === ids.at(-1)) this.fail(row.name, text, atMs);
    else if (!ids.includes(id)) this.#rows.set(row.name, { ...row, problem: { text, atMs, earlier: false } });
    // For the other kinds a newer value has taken that one's place.
    else if (row.control.kind === "button" && row.use?.state !== "failed")
      this.#rows.set(row.name, { ...row, problem: { text, atMs, earlier: true } });
  }
}
