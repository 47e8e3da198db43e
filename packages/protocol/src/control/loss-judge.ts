import { arrived, type Outcome } from "./feedback.js";

/** The tallies fade over this many packets. */
const MEMORY_PACKETS = 150;
/** A run of losses this long, in packets and in time, is an outage, which says nothing about the rate. */
const OUTAGE = { packets: 6, ms: 250 };
/** Loss must exceed what is put down to noise by this much, and by `SIGMAS` standard errors, to be tried. */
const MARGIN = 0.02;
const SIGMAS = 2.5;
/** Loss up to this is put down to noise without a trial when the link is known to carry the rate. */
const LIKELY_NOISE = 0.15;
/** A verdict needs odds of about 150 to 1. */
const VERDICT_LOG_ODDS = 5;
const MAX_TRIAL_MS = 6000;

class Tally {
  packets = 0;
  lost = 0;

  get loss(): number {
    return this.lost / Math.max(1, this.packets);
  }

  add(lost: boolean): void {
    const fade = 1 - 1 / MEMORY_PACKETS;
    this.packets = this.packets * fade + 1;
    this.lost = this.lost * fade + (lost ? 1 : 0);
  }

  /** How far chance alone may carry the tally from a true loss of `loss`. */
  doubt(loss: number): number {
    return SIGMAS * Math.sqrt((Math.max(loss, MARGIN) * (1 - loss) + 2 / this.packets) / this.packets);
  }
}

interface Trial {
  readonly sinceMs: number;
  readonly lossBefore: number;
  /** What arrived before the trial, with noise added back. */
  readonly carriedBytesPerMs: number;
  readonly tally: Tally;
  /** For congestion, against noise. */
  logOdds: number;
}

/**
 * Tells loss that the sender causes from loss that the radio causes. A policer or a tiny buffer shows no queue, only
 * loss. So when there is more loss than is known to be noise, it holds a trial: send a little less than was arriving.
 * If the loss goes, it was congestion. If it stays, it is noise, and is not tried again.
 */
export class LossJudge {
  readonly #overall = new Tally();
  #atThisRate = new Tally();
  #rateSinceMs = Number.NEGATIVE_INFINITY;
  #run = { packets: 0, sinceMs: 0 };
  #noise = 0;
  #trial: Trial | undefined;

  /** The share of recent packets that were lost, outages apart. */
  get loss(): number {
    return this.#overall.loss;
  }

  /** The rate to keep to while a trial lasts. */
  get trialBytesPerMs(): number | undefined {
    return this.#trial && 0.8 * this.#trial.carriedBytesPerMs;
  }

  /** Packets sent before `nowMs` no longer bear on the present rate. Ends any trial without a verdict. */
  restart(nowMs: number): void {
    this.#atThisRate = new Tally();
    this.#rateSinceMs = nowMs;
    this.#trial = undefined;
  }

  observe(outcome: Outcome): void {
    if (!arrived(outcome)) {
      if (this.#run.packets++ === 0) this.#run.sinceMs = outcome.sentAtMs;
      return;
    }
    const { packets, sinceMs } = this.#run;
    const outage = packets >= OUTAGE.packets && outcome.sentAtMs - sinceMs >= OUTAGE.ms;
    for (let i = 0; i < packets && !outage; i++) this.#count(true, sinceMs);
    this.#count(false, outcome.sentAtMs);
    this.#run.packets = 0;
  }

  /** Gives the rate that the link carries, once loss has been found to be congestion. */
  judge(sentBytesPerMs: number, linkCarriesRate: boolean, nowMs: number): number | undefined {
    if (this.#trial) return this.#conclude(this.#trial, nowMs);
    const tally = this.#atThisRate;
    if (tally.packets === 0) return undefined;
    this.#noise = Math.min(this.#noise, tally.loss + tally.doubt(this.#noise));
    const excused = Math.max(this.#noise, linkCarriesRate ? LIKELY_NOISE : 0);
    if (tally.loss > excused + MARGIN + tally.doubt(excused)) {
      const carriedBytesPerMs = (sentBytesPerMs * (1 - tally.loss)) / (1 - this.#noise);
      this.#trial = { sinceMs: nowMs, lossBefore: tally.loss, carriedBytesPerMs, tally: new Tally(), logOdds: 0 };
    }
    return undefined;
  }

  #count(lost: boolean, sentAtMs: number): void {
    this.#overall.add(lost);
    const trial = this.#trial;
    if (!trial) {
      if (sentAtMs >= this.#rateSinceMs) this.#atThisRate.add(lost);
    } else if (sentAtMs >= trial.sinceMs) {
      trial.tally.add(lost);
      // The loss before is taken at less than was seen, since it was a streak of bad luck that prompted the trial.
      const ifCongestion = this.#noise + MARGIN / 2;
      const ifNoise = ifCongestion + 0.7 * (trial.lossBefore - ifCongestion);
      trial.logOdds += Math.log(lost ? ifCongestion / ifNoise : (1 - ifCongestion) / (1 - ifNoise));
    }
  }

  #conclude(trial: Trial, nowMs: number): number | undefined {
    if (Math.abs(trial.logOdds) < VERDICT_LOG_ODDS && nowMs - trial.sinceMs < MAX_TRIAL_MS) return undefined;
    this.restart(nowMs);
    if (trial.logOdds > 0) return trial.carriedBytesPerMs;
    this.#noise = Math.min(trial.lossBefore, Math.max(this.#overall.loss, trial.tally.loss));
    return undefined;
  }
}
