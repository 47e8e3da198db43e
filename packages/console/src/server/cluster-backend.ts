import type { Cluster } from "@emberlink/adapters/nats/cluster";
import { type AcknowledgedEvent, type AlertEvent, type Receiver, registryOf } from "@emberlink/link";
import { RecentMap } from "@emberlink/protocol";
import type { BackendControls, BackendEvent } from "./backend.js";

/** An alert's second copy follows its first at once, or after an outage of the broker. This covers the alerts between. */
const KEPT_IDS = 65_536;

/** The receiver's controls, except that a stop and an acknowledgement reach a robot at any receiver. */
export function clusterControls(receiver: Receiver, cluster: Cluster): BackendControls {
  return {
    commands: receiver.commands.bind(receiver),
    command: receiver.command.bind(receiver),
    release: receiver.release.bind(receiver),
    setStream: receiver.setStream.bind(receiver),
    stop: (robot) => cluster.stop(robot || null),
    acknowledge(robot, id) {
      // A single key takes any name, so it must not be asked about another receiver's robot.
      const here = registryOf(receiver).find(robot) !== undefined && receiver.acknowledge(robot, id);
      return cluster.alerts.acknowledge(robot, id) || here;
    },
  };
}

/**
 * Passes the cluster's alerts and acknowledgements to `pass` until `signal` aborts. Returns the function through which to
 * pass the receiver's own events, so that an alert which comes both ways is passed once, and never after its
 * acknowledgement.
 */
export function mergeAlerts(
  { alerts }: Cluster,
  pass: (event: BackendEvent) => void,
  signal: AbortSignal,
): (event: BackendEvent) => void {
  const seen = new RecentMap<string, true>(KEPT_IDS);
  const isNew = ({ robot, id }: AlertEvent | AcknowledgedEvent): boolean => {
    const key = JSON.stringify([robot, id]);
    return !seen.has(key) && seen.set(key, true);
  };
  const merge = (event: BackendEvent): void => {
    if (event.type === "acknowledged") isNew(event);
    if (event.type !== "alert" || isNew(event)) pass(event);
  };
  for (const alert of alerts.open()) merge(alert);
  alerts.on("alert", merge).on("acknowledged", merge);
  signal.addEventListener("abort", () => alerts.off("alert", merge).off("acknowledged", merge));
  return merge;
}
