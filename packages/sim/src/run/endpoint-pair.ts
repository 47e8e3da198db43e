import { type CryptoSuite, EmberlinkError, type ErrorCode, KEY_BYTES } from "@emberlink/protocol";
import type { CheckedSendOptions, Group } from "../scenario/scenario.js";
import { MAX_DEADLINE_MS } from "../scenario/send-options.js";
import { SIZE_BYTES } from "../traffic/parse-model.js";
import type { Camera } from "../world/camera.js";
import { CaptureLog } from "../world/capture-log.js";
import type { EventScheduler } from "../world/event-scheduler.js";
import { Operator } from "../world/operator.js";
import type { Radio } from "../world/radio.js";
import { Robot } from "../world/robot.js";

/** A scenario measures the link, so the tag `drive` has none of the limits that a command of that name has by default. */
const COMMAND_RULE = { budgetMs: MAX_DEADLINE_MS, deadmanMs: "off", maxPictureAgeMs: "off" } as const;

export interface EndpointPairSetup {
  readonly name: string;
  /** Both ends have this host, so that any datagram can be attributed to its robot. */
  readonly host: string;
  readonly group: Group;
  readonly scheduler: EventScheduler;
  readonly radio: Radio;
  readonly crypto: CryptoSuite;
  readonly camera: Camera | undefined;
}

/** A robot and its receiver, each with a program that sends filler of any kind and records what arrives. */
export class EndpointPair {
  readonly name: string;
  readonly group: Group;
  readonly #robot: Robot;
  readonly #operator: Operator;
  readonly #commandTags = new Set<string>();
  /** The requests that await an answer, by serial number. The robot's own limit bounds them. */
  readonly #requests = new Map<number, CheckedSendOptions>();

  constructor({ name, host, group, scheduler, radio, crypto, camera }: EndpointPairSetup) {
    const address = { host, port: 40_000 };
    const operatorAddress = { host, port: 5600 };
    const key = crypto.randomBytes(KEY_BYTES);
    const shared = { scheduler, radio, crypto, key, clock: {}, captures: new CaptureLog() };
    this.name = name;
    this.group = group;
    this.#operator = new Operator({ ...shared, address: operatorAddress });
    this.#robot = new Robot({ ...shared, name, address, receivers: [operatorAddress], ladder: group.ladder, camera });
    this.#operator.onEvent = (event) => {
      if (event.type !== "request") return;
      const serial = Number(event.id);
      const { workMs = 0, answerBytes = SIZE_BYTES.min } = this.#requests.get(serial) ?? {};
      // An answer that is refused becomes a miss at the robot.
      const answer = (): unknown =>
        errorCodeOf(() =>
          this.#operator.act(({ channels }, nowMs) =>
            channels.answer(name, serial, filler(serial, answerBytes), nowMs),
          ),
        );
      scheduler.at(scheduler.nowMs + workMs, answer);
    };
  }

  get pictureAgeMs(): number {
    return this.#operator.truePictureAgeMs;
  }

  /** Lets the robot take commands of this tag. Each brings its own budget, which can only tighten the robot's. */
  allowCommand(tag: string): void {
    if (this.#commandTags.has(tag)) return;
    const commands = new Map([...this.#commandTags.add(tag)].map((each) => [each, COMMAND_RULE]));
    this.#robot.act((sender, nowMs) => sender.channels.configure({ commands, requests: new Map() }, nowMs));
  }

  /** Returns the error code if the endpoint refuses the message. */
  send(options: CheckedSendOptions, serial: number, sizeBytes: number): ErrorCode | undefined {
    return errorCodeOf(() => this.#send(options, serial, filler(serial, sizeBytes)));
  }

  /** Reports everything that was delivered since the last call, with the scheduler's time of each. */
  collect(onArrival: (tag: string, serial: number, atMs: number) => void): void {
    const [robot, operator] = [this.#robot, this.#operator];
    for (const { name, value, atMs } of [...operator.alerts.splice(0), ...operator.samples.splice(0)])
      onArrival(name, serialOf(value), atMs);
    for (const event of [...operator.events.splice(0), ...robot.events.splice(0)]) {
      if (event.type === "message") onArrival(event.tag, serialOf(event.value), event.atMs);
      if (event.type === "command" || event.type === "answer") onArrival(event.name, serialOf(event.value), event.atMs);
      if (event.type === "answer" || event.type === "miss") this.#requests.delete(Number(event.id));
    }
    robot.delivered.length = 0;
  }

  #send(options: CheckedSendOptions, serial: number, json: string): void {
    const { tag, kind, direction, priority, deadlineMs: budgetMs } = options;
    const [robot, operator] = [this.#robot, this.#operator];
    switch (kind) {
      case "message": {
        const message = (madeAtMs: number) => ({ tag, json, madeAtMs, priority, budgetMs });
        if (direction === "up") robot.act(({ channels }, nowMs) => channels.messages.outbox.send(message(nowMs)));
        else operator.act(({ channels }, nowMs) => channels.message(this.name, message(nowMs)));
        break;
      }
      case "alert":
        robot.act((sender, nowMs) => sender.channels.alerts.raise(tag, json, nowMs, nowMs));
        break;
      case "telemetry":
        robot.act((sender, nowMs) => sender.channels.publish({ name: tag, json, madeAtMs: nowMs }, nowMs));
        break;
      case "command": {
        this.allowCommand(tag);
        const command = { name: tag, json, budgetMs, pictureAgeMaxMsOf: () => operator.pictureAge?.ageMaxMs };
        operator.act(({ channels }, nowMs) => channels.command(this.name, { ...command, madeAtMs: nowMs }, nowMs));
        break;
      }
      case "request":
        robot.act(({ channels }, nowMs) => channels.requests.send({ id: serial, name: tag, json, budgetMs }, nowMs));
        this.#requests.set(serial, options);
    }
  }
}

/** A JSON string of exactly that size, which holds the serial number. */
function filler(serial: number, sizeBytes: number): string {
  return `"${serial.toString(36).padEnd(sizeBytes - 2, ".")}"`;
}

function serialOf(value: unknown): number {
  return Number.parseInt(value as string, 36);
}

function errorCodeOf(attempt: () => unknown): ErrorCode | undefined {
  try {
    attempt();
    return undefined;
  } catch (error) {
    if (error instanceof EmberlinkError) return error.code;
    throw error;
  }
}
