import { EventEmitter } from "node:events";
import type { Cluster, PeerReceiver, RemoteRobot, RobotSummary, SharedAlert } from "@emberlink/adapters/nats/cluster";
import { type AcknowledgedEvent, monotonicMs } from "@emberlink/link";

const HEALTHY: RobotSummary = {
  ...{ link: "up", camera: "live", stop: null, clash: false, lowBandwidth: false, stateFault: false },
  ...{ pictureAgeMaxMs: 120, roundTripMs: 40, loss: 0 },
};

class ScriptedAlerts extends EventEmitter<{ alert: [SharedAlert]; acknowledged: [AcknowledgedEvent] }> {
  current = true;
  #open: SharedAlert[] = [];

  open(): SharedAlert[] {
    return this.#open;
  }

  raise(given: Pick<SharedAlert, "robot" | "id" | "name"> & Partial<SharedAlert>): void {
    const made = { raisedAt: new Date().toISOString(), monotonicMs: monotonicMs(), ageMs: 0, ageMaxMs: 0 };
    const alert: SharedAlert = { type: "alert", receiver: "south", data: null, ...made, ...given };
    this.#open.push(alert);
    this.emit("alert", alert);
  }

  acknowledge(robot: string, id: string): boolean {
    const before = this.#open.length;
    this.#open = this.#open.filter((alert) => alert.robot !== robot || alert.id !== id);
    return this.#open.length < before && this.emit("acknowledged", { type: "acknowledged", robot, id });
  }
}

/** The receiver "north" in a cluster that is whatever its test says. */
export class ScriptedCluster implements Cluster {
  readonly name = "north";
  readonly alerts = new ScriptedAlerts();
  readonly peers = new Map<string, PeerReceiver>();
  readonly robots = new Map<string, RemoteRobot>();
  readonly stops: (string | null)[] = [];
  connected = true;
  robotsCurrent = true;

  setReceiver(name: string, changes: Partial<PeerReceiver> = {}): void {
    this.peers.set(name, { name, consoleUrl: null, ageMaxMs: 0, ...this.peers.get(name), ...changes });
  }

  setRobot(name: string, changes: Partial<RobotSummary> | null = {}, receiver = "south"): void {
    const stopGiven = this.robots.get(name)?.stopGiven ?? false;
    this.robots.set(name, { receiver, summary: changes && { ...HEALTHY, ...changes }, stopGiven });
    this.setReceiver(receiver);
  }

  receivers(): PeerReceiver[] {
    return [...this.peers.values()];
  }

  remoteRobots(): Map<string, RemoteRobot> {
    return new Map(this.robots);
  }

  stop(robot: string | null): string {
    for (const [name, row] of this.robots)
      if ((robot ?? name) === name) this.robots.set(name, { ...row, stopGiven: true });
    return `stop-${this.stops.push(robot)}`;
  }

  announceConsole(): void {}
}
