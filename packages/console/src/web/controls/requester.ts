import { MAX_LAG_MS } from "../drive/hold.js";
import type { ControlRow, ControlUse, ControlValue } from "../messages.js";
import { controller, session } from "../page.js";

/** A slider sends at most this often, so that a drag leaves a slow link room for driving. */
const SLIDER_GAP_MS = 200;
/** The receiver's answer is overdue after this. It no longer sends a use that reaches it so late. */
const ANSWER_MS = 2000;
/** A question that is left unanswered is withdrawn. */
const QUESTION_MS = 10_000;
const UNANSWERED = "The receiver did not answer, so it may not have arrived";

/** A use that the server has yet to report. */
interface Unanswered extends Omit<ControlUse, "state"> {
  /** When it was made, on the page's clock. */
  readonly pageMs: number;
}

/** A value that awaits the user's confirmation. */
interface Question {
  readonly value: ControlValue;
  readonly pageMs: number;
}

/** Sends the uses of one control other than a pad, each at most once, and follows them until the server reports them. */
export class Requester {
  /** The server's newest row. */
  #row: ControlRow;
  #question: Question | undefined;
  /** A slider's newest value, which waits for its turn. */
  #waiting: { readonly value: ControlValue; readonly timer: ReturnType<typeof setTimeout> } | undefined;
  #unanswered: Unanswered | undefined;
  #sentAtMs = Number.NEGATIVE_INFINITY;
  /** A problem that the server knows nothing of. It has a `madeAtMs` if the use was sent. */
  #problem: (ControlRow["problem"] & { readonly madeAtMs: number | undefined }) | null = null;

  constructor(row: ControlRow) {
    this.#row = row;
  }

  get enabled(): boolean {
    return controller.mayCommand && !controller.commandObstacle(this.#row);
  }

  get question(): Question | undefined {
    return this.#question;
  }

  /** The newest use, whether or not the server has it yet. */
  get use(): Omit<ControlUse, "madeAtMs"> | null {
    if (this.#waiting) return { value: this.#waiting.value, atMs: session.nowMs, state: "sent" };
    if (this.#unanswered) return { ...this.#unanswered, state: "sent" };
    return this.#problem ? null : this.#row.use;
  }

  get problem(): ControlRow["problem"] {
    return this.#waiting || this.#unanswered ? null : (this.#problem ?? this.#row.problem);
  }

  /** Call on each render. */
  follow(row: ControlRow): void {
    this.#row = row;
    const { use } = row;
    if (use?.madeAtMs === this.#unanswered?.madeAtMs) this.#unanswered = undefined;
    // The answer has come after all, or somebody has used the control since.
    if (use && this.#problem && (use.madeAtMs === this.#problem.madeAtMs || use.atMs > this.#problem.atMs))
      this.#problem = null;
    if (this.#unanswered && performance.now() - this.#unanswered.pageMs > ANSWER_MS)
      this.#fail(UNANSWERED, this.#unanswered.madeAtMs);
    const lapsed = this.#question && performance.now() - this.#question.pageMs > QUESTION_MS;
    if (!this.enabled || !controller.attended || lapsed) this.#question = undefined;
  }

  /** `pageMs` is when the user acted, as an event's `timeStamp`. */
  request(value: ControlValue, pageMs: number): void {
    const { control } = this.#row;
    const dueMs = this.#sentAtMs + SLIDER_GAP_MS;
    if ("confirm" in control && control.confirm && this.enabled) this.#question = { value, pageMs: performance.now() };
    else if (control.kind === "slider" && (this.#waiting || performance.now() < dueMs)) {
      const sendNewest = (): void => this.#send(this.#waiting!.value, false, dueMs);
      this.#waiting = { value, timer: this.#waiting?.timer ?? setTimeout(sendNewest, dueMs - performance.now()) };
    } else this.#send(value, false, pageMs);
    session.refresh();
  }

  answer(confirmed: boolean, pageMs: number): void {
    if (confirmed && this.#question) this.#send(this.#question.value, true, pageMs);
    this.#question = undefined;
    session.refresh();
  }

  /** A waiting value is dropped, since the page may show another robot by the time that it is due. */
  close(): void {
    clearTimeout(this.#waiting?.timer);
  }

  #send(value: ControlValue, confirmed: boolean, pageMs: number): void {
    this.#waiting = undefined;
    const lagMs = Math.max(0, performance.now() - pageMs);
    const obstacle = controller.mayCommand ? controller.commandObstacle(this.#row) : "You do not have control";
    if (obstacle || lagMs > MAX_LAG_MS) {
      this.#fail(`Not sent. ${obstacle ?? "This page was busy"}`);
      return;
    }
    const times = controller.prepare(this.#row);
    const madeAtMs = times.madeAtMs - lagMs;
    session.send({ type: "use", robot: session.robot!, name: this.#row.name, value, confirmed, ...times, madeAtMs });
    this.#sentAtMs = performance.now();
    this.#unanswered = { value, madeAtMs, atMs: session.nowMs, pageMs: this.#sentAtMs };
    this.#problem = null;
  }

  #fail(text: string, madeAtMs?: number): void {
    this.#unanswered = undefined;
    this.#problem = { text, atMs: session.nowMs, earlier: false, madeAtMs };
  }
}
