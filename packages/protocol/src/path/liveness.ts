import { LONG_AGO, NEVER } from "../time.js";

/** If reports list nothing new for this long, only the way back works, and they no longer count as reports. */
const NO_PROGRESS_MS = 1200;
/** After this long without progress, a packet that the reports should have listed by now is missing. */
const DOUBT_MS = 600;
/** The first report is given this much longer than later ones. */
const FIRST_REPORT_MS = 200;

/** Decides from a path's reports whether it works in both directions. */
export class Liveness {
  readonly #silenceMs: number;
  #silent = true;
  #heardAtMs = LONG_AGO;
  #allowanceMs = 0;
  /** The last report of any kind, and the last that listed a new packet or ended a gap. */
  #reports: { readonly lastAtMs: number; readonly progressAtMs: number } | undefined;

  /** A path is silent until its first report, and again after `silenceMs` without one. */
  constructor(silenceMs: number) {
    this.#silenceMs = silenceMs;
  }

  get silent(): boolean {
    return this.#silent;
  }

  /** A report has come, and the path has not fallen silent since. */
  get up(): boolean {
    return this.#reports !== undefined && !this.#silent;
  }

  get inDoubt(): boolean {
    const reports = this.#reports;
    return this.#silent || (reports !== undefined && reports.lastAtMs - reports.progressAtMs > DOUBT_MS);
  }

  get heardAtMs(): number {
    return this.#heardAtMs;
  }

  /** The time from which a silence counts. */
  get silenceFromMs(): number {
    return this.#heardAtMs + this.#allowanceMs;
  }

  /** When to call `handleSilence`. */
  get silentAtMs(): number {
    return this.#silent ? NEVER : this.silenceFromMs + this.#silenceMs + (this.#reports ? 0 : FIRST_REPORT_MS);
  }

  /** The handshake has just crossed the path, so it may be used before its first report, which is due at `dueAtMs`. */
  expectReport(dueAtMs: number): void {
    this.#silent = false;
    this.#heardAtMs = dueAtMs;
  }

  /** The peer has said that its next report may take this much longer. Call it after `handleReport`. */
  allow(allowanceMs: number): void {
    this.#allowanceMs = allowanceMs;
  }

  /** Any silence counts from now at the latest. */
  endAllowance(nowMs: number): void {
    this.#allowanceMs = Math.max(0, Math.min(this.#allowanceMs, nowMs - this.#heardAtMs));
  }

  handleSilence(): void {
    this.#silent = true;
  }

  /** Returns whether the report counts. If so, the path is no longer silent. */
  handleReport(isNews: boolean, nowMs: number): boolean {
    const last = this.#reports;
    const stalled = last && !isNews && nowMs - last.lastAtMs < this.#silenceMs;
    this.#reports = { lastAtMs: nowMs, progressAtMs: stalled ? last.progressAtMs : nowMs };
    if (nowMs - this.#reports.progressAtMs > NO_PROGRESS_MS) return false;
    this.#heardAtMs = nowMs;
    this.#allowanceMs = 0;
    this.#silent = false;
    return true;
  }
}
