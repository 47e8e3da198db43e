import type { DeclaredCommand, Picture, StatusEvent } from "@emberlink/link";
import { MAX_ROBOTS, MAX_STREAMS, RecentMap } from "@emberlink/protocol";
import type { BackendEvent } from "../backend.js";
import type { ControlRows } from "../control/control-rows.js";
import type { RobotRow, Update } from "../messages.js";
import { AlertGroups } from "./alert-groups.js";
import type { Revisions } from "./revisioned-map.js";
import { type DetailCursor, RobotHistory } from "./robot-history.js";
import { type Abilities, RobotRows } from "./robot-rows.js";

/** The robots share this limit evenly. A full plot takes about 100 KB. */
const MAX_PLOTS = 1024;
/** This leaves room for the streams that the demo adds. */
const MAX_PICTURES = 2 * MAX_STREAMS;

export interface StateSetup {
  /** The counter survives a reset, so that each viewer's revision stays valid. */
  readonly revisions: Revisions;
  nowMs(): number;
  transfersOf?(robot: string): RobotRow["transfers"];
  commandsOf(robot: string): readonly DeclaredCommand[];
}

interface Robot {
  readonly history: RobotHistory;
  /** By stream. */
  readonly pictures: RecentMap<string, Picture>;
}

/** The newest state of all that the console shows. A viewer holds only a revision number, so nothing queues for a slow one. */
export class ConsoleState {
  readonly alerts: AlertGroups;
  readonly epoch: number;
  readonly #setup: StateSetup;
  readonly #rows: RobotRows;
  readonly #robots = new RecentMap<string, Robot>(MAX_ROBOTS, (_, name) => this.#rows.delete(name));

  constructor(setup: StateSetup) {
    this.#setup = setup;
    this.epoch = setup.revisions.next();
    this.#rows = new RobotRows(setup.revisions, (name) => this.#declare(name));
    this.alerts = new AlertGroups(setup.revisions);
  }

  get robotCount(): number {
    return this.#robots.size;
  }

  get revision(): number {
    return this.#setup.revisions.latest;
  }

  /** Leaves out the place of a single key's robot that has yet to connect. */
  get namedRobots(): string[] {
    return this.#robots.keys().filter((name) => name !== "");
  }

  picture(robot: string, stream: string): Picture | undefined {
    return this.#robots.get(robot)?.pictures.get(stream);
  }

  /** Its controls as they are declared now. */
  controlsOf(robot: string): ControlRows | undefined {
    this.#declare(robot);
    return this.#robots.get(robot)?.history.controls;
  }

  since(
    revision: number,
    detail: DetailCursor | undefined,
    sees: (robot: string) => boolean = () => true,
  ): Pick<Update, "epoch" | "robots" | "alerts" | "snapshots" | "detail"> {
    return {
      epoch: this.epoch,
      robots: this.#rows.since(revision, detail?.robot, sees),
      alerts: this.alerts.since(revision, ({ robot }) => sees(robot)),
      snapshots: this.alerts.snapshots.since(revision, ({ robot }) => sees(robot)),
      detail: (detail && this.#robots.get(detail.robot)?.history.since(detail)) ?? null,
    };
  }

  addPicture(picture: Picture): void {
    this.#robot(picture.robot).pictures.set(picture.stream, picture);
  }

  addEvent(event: BackendEvent): void {
    switch (event.type) {
      case "status":
        this.#addStatus(event);
        break;
      case "alert":
        this.alerts.add(event);
        break;
      case "acknowledged":
        this.alerts.handleAcknowledged(event);
        break;
      case "missed_alerts":
        this.alerts.addMissed(event, this.#setup.nowMs());
        break;
      case "message":
        this.alerts.addSnapshot(event);
        break;
      case "telemetry":
      case "backfill": {
        const { history } = this.#robot(event.robot);
        history.addSample(event, Math.floor(MAX_PLOTS / this.#robots.size));
        break;
      }
      case "restarted":
        this.#robots.get(event.robot)?.history.handleRestart();
        break;
      case "topic":
        this.#robot(event.robot).history.addTopicValue(event);
        break;
      case "topic_ended":
        this.#robots.get(event.robot)?.history.removeTopic(event.topic);
        break;
      case "outcome":
        this.#robots.get(event.robot)?.history.controls.handleOutcome(event, this.#setup.nowMs());
        break;
      case "refusal":
        this.#robots.get(event.robot)?.history.controls.handleRefusal(event, this.#setup.nowMs());
        break;
      case "miss":
        this.#robot(event.robot).history.timeline.addMiss(event);
        break;
      case "stall":
      case "resumed":
      case "never_seen":
      case "dropout":
      case "low_bandwidth":
      case "backfill_dropped":
        this.#robot(event.robot).history.addFinding(event);
        break;
      case "revoked":
        // The robot's alerts stay until they are acknowledged.
        this.#robots.delete(event.robot);
        this.#rows.delete(event.robot);
    }
  }

  #addStatus(status: StatusEvent): void {
    const name = status.robot ?? "";
    const { history, pictures } = this.#robot(name);
    history.addStatus(status);
    // The receiver withdraws a picture when it may be another robot's.
    for (const stream of status.streams) if (!stream.picture) pictures.delete(stream.name);
    this.#rows.set(name, status);
  }

  /** Takes the robot's present commands as its controls, and returns what it can do. */
  #declare(name: string): Abilities {
    const commands = this.#setup.commandsOf(name);
    this.#robots.get(name)?.history.controls.declare(commands);
    const drive = commands.find((command) => command.name === "drive");
    return { transfers: this.#setup.transfersOf?.(name) ?? "none", drive: drive ? { stream: drive.stream } : null };
  }

  #robot(name: string): Robot {
    const make = (): Robot => ({
      history: new RobotHistory(this.#setup.revisions),
      pictures: new RecentMap(MAX_PICTURES),
    });
    return this.#robots.get(name) ?? this.#robots.set(name, make());
  }
}
