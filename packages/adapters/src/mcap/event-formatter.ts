import type { StatusEvent } from "@emberlink/link";
import { RecentMap, type VehicleState } from "@emberlink/protocol";
import { auditText } from "../audit/index.js";
import { DownPaths } from "../paths/index.js";
import type { RecordedEvent } from "./format.js";

/** This is far more robots than one receiver has at a time. */
const MAX_ROBOTS = 4096;
const MAX_DATA_LENGTH = 200;
const VEHICLE_TEXTS: Readonly<Record<VehicleState, string>> = {
  commanded: "its vehicle has yet to obey",
  obeyed: "its vehicle obeyed",
  refused: "its vehicle refused",
  silent: "its vehicle does not answer",
  ignored: "its vehicle is set to be given no command",
};

export interface LogLine {
  readonly level: "info" | "warning" | "error";
  readonly text: string;
  /** The path that it is about, if any. */
  readonly path?: string;
}

/** Turns the events that a person would want to read about into log lines. */
export class EventFormatter {
  readonly #robots = new RecentMap<string | null, { link: StatusEvent["link"]; readonly paths: DownPaths }>(MAX_ROBOTS);
  /** The labels of each robot's controls, by command name. */
  readonly #labels = new RecentMap<string | null, ReadonlyMap<string, string>>(MAX_ROBOTS);

  /** Call this with every event in order, since a status is logged only when the state of its link or a path changes. */
  formatEvent(event: RecordedEvent): LogLine[] {
    if (event.type === "status") return this.#formatStatus(event);
    if (event.type === "controls")
      this.#labels.set(event.robot, new Map(event.controls.map(({ name, label }) => [name, label])));
    const isOfCommand = event.type === "refusal" || (event.type === "audit" && event.action === "command");
    const line = logLineOf(event, isOfCommand ? this.#labels.get(event.robot)?.get(event.name) : undefined);
    return line ? [line] : [];
  }

  #formatStatus(status: StatusEvent): LogLine[] {
    const { robot, link, closeReason, monotonicMs } = status;
    const known = this.#robots.get(robot) ?? this.#robots.set(robot, { link: "waiting", paths: new DownPaths() });
    const ofPaths = known.paths
      .update(status, monotonicMs)
      .map(({ name, down }) => ({ ...(down ? warning(`path ${name} down`) : info(`path ${name} up`)), path: name }));
    if (link === known.link) return ofPaths;
    known.link = link;
    if (closeReason) return [warning(`link closed (${closeReason})`)];
    return [{ level: link === "lost" ? "error" : "info", text: `link ${link}` }, ...ofPaths];
  }
}

const info = (text: string): LogLine => ({ level: "info", text });
const warning = (text: string): LogLine => ({ level: "warning", text });

function logLineOf(event: RecordedEvent, label: string | undefined): LogLine | undefined {
  switch (event.type) {
    case "audit":
      return info(auditText(event, label));
    case "refusal":
      return warning(`${label ?? event.name} was refused by the robot: ${event.reason}`);
    case "alert": {
      const data = JSON.stringify(event.data ?? null);
      const shown = data.length > MAX_DATA_LENGTH ? `${data.slice(0, MAX_DATA_LENGTH)}...` : data;
      const origin = event.restored ? ", still open from an earlier run" : "";
      return { level: "error", text: `alert ${event.name}${data === "null" ? "" : ` ${shown}`}${origin}` };
    }
    case "acknowledged":
      return info(`alert ${event.id} acknowledged`);
    case "failsafe":
      return warning(`failsafe for ${event.name} (${event.reason})`);
    case "stall":
      return warning(`${event.kind} ${event.name} stalled`);
    case "resumed":
      return info(`${event.kind} ${event.name} resumed after ${event.silenceMs} ms`);
    case "never_seen":
      return warning(`${event.kind} ${event.name} is expected, and has never been seen`);
    case "dropout":
      return warning(`the sender was paused for ${event.durationMs} ms`);
    case "receiver_dropout":
      return warning(`the receiver was paused for ${event.durationMs} ms`);
    case "low_bandwidth":
      return event.active ? warning(`low-bandwidth mode began (${event.reason})`) : info("low-bandwidth mode ended");
    case "miss":
      return warning(`request ${event.name} missed its ${event.budgetMs} ms, at the stage ${event.stage}`);
    case "stop": {
      const vehicle = event.vehicle ? `; ${VEHICLE_TEXTS[event.vehicle] ?? `its vehicle: ${event.vehicle}`}` : "";
      return warning(event.confirmed ? `stop confirmed by the robot${vehicle}` : "stop sent");
    }
    case "release":
      return info("stop released");
    case "clash":
      return event.active ? warning("two robots are running with one key") : info("the clash ended");
    case "revoked":
      return warning("key revoked");
    case "missed_events":
      return warning(`the robot could not keep ${event.count} events of the kind ${event.of}`);
    case "warning":
      return warning(event.message);
    default:
      return undefined;
  }
}
