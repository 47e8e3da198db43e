import { asWritten, check, refuser, section } from "./schema-parts.js";
import { emissionsOf } from "./traffic/emissions.js";
import type { Emission, TrafficModel, Trigger } from "./traffic/model.js";
import { parseModel, seed, triggerList } from "./traffic/parse-model.js";

export interface TrafficOptions {
  /** 1 unless given. */
  readonly seed?: number;
  /** For the "event" model. */
  readonly triggers?: readonly Trigger[];
}

/** The messages of one robot under a model, in order of time. Only those of "event" ever end. */
export function generateTraffic(model: TrafficModel, options: TrafficOptions = {}): IterableIterator<Emission> {
  const refuse = refuser(() => "generateTraffic", "each argument");
  const checked = check(section({ seed, triggers: triggerList(asWritten) }), options, refuse);
  return emissionsOf(parseModel(model, {}, asWritten, refuse), checked.seed, checked.triggers);
}
