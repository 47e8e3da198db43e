import { nodeCrypto } from "@emberlink/link";
import {
  parseScenario,
  readScenario,
  type Scenario,
  ScenarioRun,
  type ScenarioSimulation as Simulation,
  type SimulationOptions,
  unsealed,
} from "@emberlink/sim";

export { generateTraffic, type Report as SimulationReport, type TrafficModel } from "@emberlink/sim";
export type { Scenario, Simulation };

/** Takes a scenario or the path of its file, and runs its warm-up. Throws a "bad_option" error if it is refused. */
export function createSimulation(scenario: Scenario | string, options?: SimulationOptions): Simulation {
  const checked = typeof scenario === "string" ? readScenario(scenario, { driven: true }) : parseScenario(scenario);
  return new ScenarioRun(checked, unsealed(nodeCrypto), options);
}
