import { type Address, type CryptoSuite, KEY_BYTES } from "@emberlink/protocol";
import type { LinkPreset } from "../link/preset.js";
import { seededRandom } from "../random.js";
import { CaptureLog } from "../world/capture-log.js";
import { EventScheduler } from "../world/event-scheduler.js";
import { Operator, type OperatorSetup } from "../world/operator.js";
import { Radio } from "../world/radio.js";
import { Robot, type RobotSetup } from "../world/robot.js";
import type { ClockError } from "../world/virtual-driver.js";

export type RobotOptions = Partial<Omit<RobotSetup, "scheduler" | "radio" | "captures">>;

/**
 * Real endpoints joined by a link model in virtual time. The same seed gives the same run, down to the keys.
 *
 * Each `pair` number stands for one robot and its own operator. All pairs share the radio.
 */
export class Simulation {
  readonly scheduler = new EventScheduler();
  readonly radio: Radio;
  readonly key: Uint8Array;
  readonly #crypto: CryptoSuite;
  readonly #captures = new Map<number, CaptureLog>();
  #nextPort = 40_000;

  constructor(crypto: CryptoSuite, link: LinkPreset, seed: number = 1) {
    const random = seededRandom(seed);
    this.#crypto = { ...crypto, randomBytes: (count) => Uint8Array.from({ length: count }, () => random() * 256) };
    this.key = this.#crypto.randomBytes(KEY_BYTES);
    this.radio = new Radio(this.scheduler, link, seed);
  }

  get nowMs(): number {
    return this.scheduler.nowMs;
  }

  startRobot(options: RobotOptions = {}, pair: number = 0): Robot {
    return new Robot({
      ...this.#shared(pair),
      name: `robot-${pair}`,
      address: { host: `robot-${pair}`, port: this.#nextPort++ },
      receivers: [operatorAddress(pair)],
      ladder: "wide",
      camera: undefined,
      clock: {},
      ...options,
    });
  }

  startOperator(
    clock: ClockError = {},
    pair: number = 0,
    stored: Pick<OperatorSetup, "heldStop" | "storedAlerts"> & { address?: Address } = {},
  ): Operator {
    return new Operator({ ...this.#shared(pair), address: operatorAddress(pair), clock, ...stored });
  }

  runFor(durationMs: number): void {
    this.scheduler.runUntil(this.nowMs + durationMs);
  }

  /** Runs for `durationMs`, and calls `measure` at even steps. The default step divides no usual frame interval. */
  sample<Value>(durationMs: number, measure: () => Value, stepMs: number = 7): Value[] {
    return Array.from({ length: Math.floor(durationMs / stepMs) }, () => {
      this.runFor(stepMs);
      return measure();
    });
  }

  /** Runs until `condition` holds. Returns how long that took, or `Infinity` if it does not hold within `limitMs`. */
  timeUntil(condition: () => boolean, limitMs: number): number {
    const startMs = this.nowMs;
    while (!condition()) {
      if (this.nowMs - startMs >= limitMs) return Number.POSITIVE_INFINITY;
      this.runFor(5);
    }
    return this.nowMs - startMs;
  }

  #shared(pair: number): Pick<RobotSetup, "scheduler" | "radio" | "crypto" | "key" | "captures"> {
    const captures = this.#captures.get(pair) ?? new CaptureLog();
    this.#captures.set(pair, captures);
    return { scheduler: this.scheduler, radio: this.radio, crypto: this.#crypto, key: this.key, captures };
  }
}

function operatorAddress(pair: number): Address {
  return { host: `operator-${pair}`, port: 5600 };
}
