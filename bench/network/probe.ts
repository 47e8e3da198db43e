import { createInterface } from "node:readline";
import type { DirectionSpec } from "@emberlink/sim";
import { clockMs } from "../clock.js";
import { typescript } from "../programs.js";
import { withTeardown } from "../teardown.js";
import { type LinkSetup, openLink } from "./emulated-link.js";
import { OPERATOR_ADDRESS, ROBOT_ADDRESS } from "./ends.js";
import { modelArrivals, PLAN_MS, type Probe, type ProbeFigures, planProbes, probeFigures } from "./probe-plan.js";

const PROBE_PORT = 5700;

/** The one line of a prober's input. It answers with one line, the list of its `Arrival`s. */
export interface ProberOrders {
  readonly peer: string;
  readonly plan: readonly Probe[];
  readonly startMs: number;
  readonly listenMs: number;
}

export type ProbeReport = Record<"up" | "down", { measured: ProbeFigures; model: ProbeFigures }>;

/** Sends plain datagrams both ways across the real link, and the same ones through the model, to set side by side. */
export function probeLink(setup: LinkSetup): Promise<ProbeReport> {
  return withTeardown(async (teardown) => {
    const { testbed, robot, operator, begin } = await openLink(setup, teardown);
    const prober = typescript(new URL("prober.ts", import.meta.url), `${PROBE_PORT}`);
    const probers = [robot.start("the robot's prober", prober), operator.start("the operator's prober", prober)];
    await testbed.until("the probers", () => robot.listensOn(PROBE_PORT) && operator.listensOn(PROBE_PORT));

    const [up, down] = [setup.preset.up, setup.preset.down].map((spec: DirectionSpec) => {
      const plan = planProbes(spec);
      const arrivals = modelArrivals(spec, plan, setup.seed);
      return { plan, model: probeFigures(plan, arrivals), doneMs: arrivals.at(-1)?.arrivedMs ?? PLAN_MS };
    });
    const startMs = clockMs() + 1000;
    const listenMs = Math.max(PLAN_MS, up!.doneMs, down!.doneMs) + 500;
    begin(startMs);

    const orders: ProberOrders[] = [
      { peer: OPERATOR_ADDRESS, plan: up!.plan, startMs, listenMs },
      { peer: ROBOT_ADDRESS, plan: down!.plan, startMs, listenMs },
    ];
    const answers = probers.map(({ stdin, stdout }, end) => {
      stdin.write(`${JSON.stringify(orders[end])}\n`);
      return new Promise<string>((resolve) => createInterface({ input: stdout }).once("line", resolve));
    });
    const [atRobot, atOperator] = await testbed.unlessFailed(Promise.all(answers));
    return {
      up: { measured: probeFigures(up!.plan, JSON.parse(atOperator!)), model: up!.model },
      down: { measured: probeFigures(down!.plan, JSON.parse(atRobot!)), model: down!.model },
    };
  });
}
