import { audit, type Receiver } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import type { Msg } from "@nats-io/transport-node";
import type { Request } from "../../json-socket/client-connection.js";
import { fieldsOf } from "../../json-socket/fields.js";
import { sendCommand, sendMessage, sendRelease } from "../../json-socket/robot-requests.js";
import { jsonLine } from "../../output/json-line.js";
import type { Broker } from "../broker/broker.js";
import { REQUEST_ROOT } from "../broker/subjects.js";
import type { SharedEvents } from "../events/share-events.js";
import type { Directory } from "../peers/directory.js";
import type { LocalRobots } from "../peers/local-robots.js";
import type { Peers } from "../peers/peers.js";
import type { SharedStops } from "../stops/shared-stops.js";
import { isReplySubject, readBody, readRobot } from "./read-request.js";
import { Stamps } from "./stamps.js";
import { StopTurns } from "./stop-turns.js";

const TYPES = ["stop", "message", "acknowledge", "ping", "command", "release"];

export interface ServiceSetup {
  readonly receiver: Receiver;
  readonly broker: Broker;
  readonly local: LocalRobots;
  readonly peers: Peers;
  readonly directory: Directory;
  readonly stops: SharedStops;
  readonly alerts: SharedEvents["alerts"];
  readonly takesCommands: boolean;
}

/** Answers programs' requests. Every receiver hears each one, and the one that has the robot answers it. */
export class RequestService {
  readonly #setup: ServiceSetup;
  readonly #stamps = new Stamps();
  readonly #turns: StopTurns;
  #closed = false;

  constructor(setup: ServiceSetup) {
    this.#setup = setup;
    this.#turns = new StopTurns(setup.broker, (robot, requests) => this.#answer(requests, () => this.#stop(robot)));
    setup.broker.subscribe(`${REQUEST_ROOT}.*.*`, (message) => this.#handle(message));
  }

  close(): void {
    this.#closed = true;
    this.#turns.close();
  }

  #handle(message: Msg): void {
    if (this.#closed) return;
    const [, token = "", type = ""] = message.subject.split(".");
    let robot: string | null;
    try {
      robot = readRobot(token);
    } catch (error) {
      if (this.#turnFor(null) === 0) this.#reply(message, refusalOf(error));
      return;
    }
    const turn = this.#turnFor(robot);
    // A stop is never refused for its body, so that is not read.
    if (type === "stop") this.#turns.take(robot, message, turn);
    else if (turn === 0) this.#answer([message], () => this.#act(type, robot, message.string()));
  }

  /** The robot's own receiver comes first. Any other can take a stop or an acknowledgement, and say why nothing else works. */
  #turnFor(robot: string | null): number {
    const { broker, peers, directory } = this.#setup;
    const owner = robot === null ? undefined : directory.receiverOf(robot);
    const { live } = peers;
    return [...live.filter((name) => name === owner), ...live.filter((name) => name !== owner)].indexOf(broker.name);
  }

  #stop(robot: string | null): object {
    const { receiver, directory, stops } = this.#setup;
    const id = stops.stop(robot);
    audit(receiver, { action: "stop", id, robot, user: null });
    const isUnknown = robot !== null && directory.receiverOf(robot) === undefined;
    const warning = isUnknown
      ? "no receiver is known to have that robot, so the stop is kept until one does"
      : undefined;
    return { type: "accepted", id, warning };
  }

  #act(type: string, robot: string | null, text: string): object {
    const { receiver, takesCommands } = this.#setup;
    if (!TYPES.includes(type))
      throw new EmberlinkError("bad_input", `the subject must end in one of ${TYPES.join(", ")}`);
    if (robot === null) throw new EmberlinkError("unknown_robot", "only a stop can be for all robots");
    const { stamp, afterMs, ...request } = readBody(text, { type, robot });
    if (type === "acknowledge") return this.#acknowledge(request);
    this.#checkHere(robot);
    if (type === "ping") return { type: "pong" };
    const madeAtMs = (): number => this.#stamps.earliestMs(stamp, afterMs);
    if (type === "message") {
      const isTimed = [stamp, afterMs, request.budgetMs].some((field) => field !== undefined);
      return sendMessage(receiver, request, isTimed ? madeAtMs() : undefined);
    }
    if (!takesCommands) throw new EmberlinkError("not_allowed", "this receiver was started without --nats-commands");
    return type === "command"
      ? sendCommand(receiver, request, madeAtMs(), "nats")
      : sendRelease(receiver, request, madeAtMs());
  }

  #acknowledge(request: Request): object {
    const { receiver, local, alerts } = this.#setup;
    const { robot, id } = fieldsOf<{ robot: string; id: unknown }>(request, ["robot", "id"]);
    if (typeof id !== "string") throw new EmberlinkError("bad_input", `acknowledging needs the "id" of the alert`);
    const name = local.session(robot)?.alerts.nameOf(id) ?? alerts.nameOf({ robot, id });
    const wasOpen = alerts.acknowledge(robot, id);
    if (wasOpen) audit(receiver, { action: "acknowledge", id, name: name ?? null, robot, user: null });
    return { type: "applied", robot, id, wasOpen };
  }

  #checkHere(robot: string): void {
    const { broker, directory } = this.#setup;
    const owner = directory.receiverOf(robot);
    if (owner === broker.name) return;
    const why =
      owner === undefined ? "no receiver has that robot" : `its receiver ${JSON.stringify(owner)} does not answer`;
    throw new EmberlinkError("unknown_robot", why);
  }

  #answer(requests: readonly Msg[], act: () => object): void {
    let fields: object;
    try {
      fields = act();
    } catch (error) {
      fields = refusalOf(error);
    }
    for (const request of requests) this.#reply(request, fields);
  }

  #reply({ reply }: Msg, fields: object): void {
    const { broker } = this.#setup;
    if (isReplySubject(reply))
      broker.publish(reply, jsonLine({ ...fields, receiver: broker.name, stamp: this.#stamps.issue() }));
  }
}

/** Any other error than an `EmberlinkError` is a bug, and is thrown again. */
function refusalOf(error: unknown): object {
  if (!(error instanceof EmberlinkError)) throw error;
  return { type: "error", code: error.code, message: error.message };
}
