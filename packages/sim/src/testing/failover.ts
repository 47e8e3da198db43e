import type { Address } from "@emberlink/protocol";
import type { Operator } from "../world/operator.js";
import type { Robot } from "../world/robot.js";
import type { Simulation } from "./simulation.js";
import { Trial, type TrialOptions } from "./trial.js";

function addressOf(receiver: number): Address {
  return { host: `operator-${receiver}`, port: 5600 };
}

/** One robot and several receivers with its key, all started together. */
export class FailoverTrial {
  readonly trial: Trial;
  readonly sim: Simulation;
  readonly robot: Robot;
  readonly operators: Operator[];
  /** The hosts that nothing reaches, and from which nothing arrives. */
  readonly #unreachable = new Set<string>();

  constructor(link: string | object, count: number, options: TrialOptions = {}) {
    const receivers = Array.from({ length: count }, (_, index) => addressOf(index));
    this.trial = new Trial(link, { receivers, ...options });
    this.sim = this.trial.sim;
    this.robot = this.trial.robot;
    this.operators = [this.trial.operator];
    for (let receiver = 1; receiver < count; receiver++) this.start(receiver);
    this.sim.radio.fault = (datagram) =>
      this.#unreachable.has(datagram.from.host) || this.#unreachable.has(datagram.to.host) ? [] : [datagram];
  }

  /** Starts a new run of a receiver. */
  start(receiver: number): Operator {
    this.operators[receiver] = this.sim.startOperator({}, 0, { address: addressOf(receiver) });
    return this.operators[receiver];
  }

  /** Cuts off these receivers, and no others. */
  isolate(...receivers: number[]): void {
    this.#unreachable.clear();
    for (const receiver of receivers) this.#unreachable.add(addressOf(receiver).host);
  }

  /** Runs until both ends call the link to this receiver up. Returns how long that took, or `Infinity` after 10 s. */
  timeUntilOn(receiver: number): number {
    return this.sim.timeUntil(() => {
      const { view } = this.robot;
      return view.link === "up" && view.receiver === receiver && this.operators[receiver]!.view.link === "up";
    }, 10_000);
  }

  /** Cuts off every other receiver until the robot is on this one. */
  moveTo(receiver: number): void {
    this.isolate(...[...this.operators.keys()].filter((other) => other !== receiver));
    if (this.timeUntilOn(receiver) === Number.POSITIVE_INFINITY) throw new Error(`the robot is not on ${receiver}`);
    this.isolate();
  }
}
