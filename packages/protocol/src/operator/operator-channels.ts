import { AlertDeduplicator, AlertReceiver, type ReceivedAlert } from "../channels/alerts/alert-deduplicator.js";
import { type ControlsEvent, ControlsInbox } from "../channels/commands/controls.js";
import {
  type Command,
  type Dated,
  newStopId,
  type OperatorCommandEvent,
  OperatorCommands,
} from "../channels/commands/operator-commands.js";
import { ANY_ROBOT, type HeldStop, OperatorStop, type StopEvent } from "../channels/commands/operator-stop.js";
import { type RefusalEvent, readRefusal } from "../channels/commands/refusals.js";
import { FilesChannel } from "../channels/files/files-channel.js";
import type { Message } from "../channels/messages/message-outbox.js";
import { MessagesChannel, type MessagesEvent } from "../channels/messages/messages-channel.js";
import { noticesOf } from "../channels/reliable/notice-queue.js";
import { type NoticeEvent, ReliableChannel } from "../channels/reliable/reliable-channel.js";
import type { RequestId } from "../channels/requests/miss.js";
import { RequestInbox, type RequestInboxEvent } from "../channels/requests/request-inbox.js";
import { type ReceivedSample, TelemetryInbox } from "../channels/telemetry/telemetry-inbox.js";
import { NO_LIMITS } from "../channels/topics/limits.js";
import type { TopicEvent } from "../channels/topics/topic-inbox.js";
import type { TopicOutbox } from "../channels/topics/topic-outbox.js";
import { TopicsChannel, type TopicsHost } from "../channels/topics/topics-channel.js";
import { type VideoEvent, VideoReceiver, type VideoReceiverSetup } from "../channels/video/video-receiver.js";
import type { Channel, DeferredEvent, Piggyback } from "../connection/channel.js";
import { ChannelSet } from "../connection/channel-set.js";
import type { CryptoSuite } from "../crypto/crypto-suite.js";
import type { Address } from "../endpoint.js";
import { EmberlinkError } from "../error.js";
import { RecentMap } from "../recent-map.js";
import { hex } from "../wire/bytes.js";
import { INSTANCE_BYTES } from "../wire/constants.js";

const REMEMBERED_RUNS = 16;

type RobotScoped =
  NoticeEvent | MessagesEvent | OperatorCommandEvent | RequestInboxEvent | ControlsEvent | RefusalEvent;

export type OperatorChannelEvent = StopEvent | (RobotScoped & { readonly robot: string });

type ConnectionEvent =
  /** Several robots run with the key, or no longer do. The first address is that of the one that is shown. */
  | { readonly type: "clash"; readonly robot: string; readonly active: boolean; readonly addresses: readonly Address[] }
  /** The robot has connected with its new key, so the old one is no longer accepted. */
  | { readonly type: "old_key_retired" }
  /** An authentic handshake was made with the old key after that. */
  | { readonly type: "old_key_refused"; readonly from: Address }
  /** A robot with our key speaks another version of the wire. */
  | { readonly type: "other_version"; readonly version: number; readonly from: Address };

export type OperatorEvent =
  | OperatorChannelEvent
  | DeferredEvent
  | VideoEvent
  | ((ReceivedAlert | ReceivedSample | TopicEvent) & { readonly robot: string })
  | ConnectionEvent;

export interface OperatorChannelOptions {
  /** The stop that held when an earlier run ended. */
  readonly heldStop?: HeldStop | undefined;
  /** The ids of the alerts that earlier runs stored, oldest first. */
  readonly storedAlerts?: Iterable<string>;
  readonly topicsHost?: TopicsHost;
  /** Each function creates an optional channel, which may use the others. */
  readonly extensions?: readonly ((host: OperatorChannels) => Channel)[];
}

/** What the channels of one connection need of it. */
export interface ConnectionContext extends Omit<VideoReceiverSetup, "emit"> {
  readonly robot: string;
}

/**
 * The operator's end of every channel, for one key. A method that takes a robot's name throws an `EmberlinkError` if
 * that is not the robot that connected last. Only `stop` takes any name.
 */
export class OperatorChannels {
  /** Identifies this run of the operator, so that its numbers are not confused with an earlier run's. */
  readonly instance: Uint8Array;
  readonly alerts: AlertDeduplicator;
  readonly files = new FilesChannel("operator");
  readonly stops: OperatorStop;
  readonly commands: OperatorCommands;
  readonly reliable: ReliableChannel;
  readonly messages: MessagesChannel;
  readonly requests: RequestInbox;
  readonly topics: TopicsChannel;
  /** The channels that outlive connections. */
  readonly set: ChannelSet;
  /** The name and the instance of the robot that connected last. Only `handleConnect` sets them. */
  robot: string | undefined;
  robotInstance: string | undefined;
  readonly #crypto: CryptoSuite;
  readonly #emit: (event: OperatorEvent) => void;
  /** The keys are the robot's instances. */
  readonly #telemetry = new RecentMap<string, TelemetryInbox>(REMEMBERED_RUNS);
  #clash = false;
  #commanded = false;
  /** The robot that the published topics are meant for, if it has been named. */
  #topicsFor: string | undefined;

  constructor(crypto: CryptoSuite, options: OperatorChannelOptions, emit: (event: OperatorEvent) => void) {
    const { heldStop, storedAlerts = [], extensions = [] } = options;
    const emitForRobot = (event: RobotScoped): void => emit({ robot: this.robot!, ...event });
    this.instance = crypto.randomBytes(INSTANCE_BYTES);
    this.#crypto = crypto;
    this.#emit = emit;
    this.alerts = new AlertDeduplicator(storedAlerts);
    this.stops = new OperatorStop(heldStop, emit);
    this.commands = new OperatorCommands({
      instance: hex(this.instance),
      stop: this.stops,
      emit: emitForRobot,
    });
    this.reliable = new ReliableChannel(emitForRobot);
    this.reliable.on("budgets", (batch, { made }) =>
      this.commands.outbox.handleTerms(noticesOf(batch, made).at(-1)?.value),
    );
    this.reliable.on("refusal", (refusal, { made }) => emitForRobot(readRefusal(refusal, made)));
    this.messages = new MessagesChannel(hex(this.instance), this.reliable, emitForRobot);
    this.requests = new RequestInbox(this.reliable, emitForRobot);
    this.topics = new TopicsChannel(
      { limitsOf: () => NO_LIMITS, usesSpare: () => false, emit: (event) => emit({ robot: this.robot!, ...event }) },
      options.topicsHost,
    );
    this.set = new ChannelSet([
      ...extensions.map((create) => create(this)),
      this.commands,
      new ControlsInbox(this.reliable, emitForRobot),
      this.files,
      this.reliable,
      this.messages,
      this.requests,
      this.topics,
    ]);
  }

  /** Several robots run with the key. */
  get clash(): boolean {
    return this.#clash;
  }

  /** A command has been given in this run. The robot may act on one for any length of time. */
  get commanded(): boolean {
    return this.#commanded;
  }

  /** Creates the channels that belong to one connection, and returns them in a set with those that outlive it. */
  open({ robot, ...context }: ConnectionContext): { set: ChannelSet; video: VideoReceiver; alertReceipts: Piggyback } {
    const { instance, reportSoon } = context;
    const emit = (event: ReceivedAlert | ReceivedSample): void => this.#emit({ robot, ...event });
    const alerts = new AlertReceiver({ instance, inbox: this.alerts, reportSoon, emit });
    const telemetry = this.#telemetry.touch(instance, () => new TelemetryInbox(emit));
    const video = new VideoReceiver({ ...context, emit: this.#emit });
    return {
      set: new ChannelSet([alerts, telemetry, video, ...this.set.channels]),
      video,
      alertReceipts: alerts.piggyback,
    };
  }

  /** Returns the id that its outcome will have. */
  command(robot: string, command: Command, nowMs: number): string {
    this.#checkRobot(robot);
    this.#commanded = true;
    return this.commands.command(command, nowMs);
  }

  /** Returns the stop's id. The stop applies to whichever robot has the key. `robot` labels it until one connects. */
  stop(robot: string | undefined, nowMs: number, id: string = newStopId(this.#crypto)): string {
    this.stops.stop(this.robot ?? robot ?? ANY_ROBOT, id);
    this.commands.outbox.withdrawAll(nowMs);
    return id;
  }

  /** Returns the id that its outcome will have. */
  release(robot: string, stop: string, dated: Dated, nowMs: number): string {
    this.#checkRobot(robot);
    return this.commands.release(stop, dated, nowMs);
  }

  /** Returns the id that both ends will show. */
  message(robot: string, message: Message): string {
    this.#checkRobot(robot);
    return this.messages.outbox.send(message);
  }

  /** Returns where to publish topics for this robot. Until one has connected, any name will do. */
  topicsFor(robot: string | undefined): TopicOutbox {
    if (robot !== undefined && this.robot !== undefined) this.#checkRobot(robot);
    if (robot !== undefined) this.#addressTopics(robot);
    return this.topics.outbox;
  }

  /** Call this before any connection, when the robot's key has changed. */
  inheritTopics(earlier: OperatorChannels, nowMs: number): void {
    this.topicsFor(earlier.#topicsFor).copyFrom(earlier.topics.outbox, nowMs);
  }

  answer(robot: string, id: RequestId, json: string, nowMs: number): ReturnType<RequestInbox["answer"]> {
    this.#checkRobot(robot);
    return this.requests.answer(id, json, nowMs);
  }

  /** `atMs` is `undefined` while the request waits for a worker, and then the time at which work on it began. */
  noteStart(robot: string, id: RequestId, atMs: number | undefined): void {
    if (robot === this.robot) this.requests.noteStart(id, atMs);
  }

  /** Lets an extension emit the telemetry in its own records. */
  emitSample(sample: ReceivedSample): void {
    this.#emit({ robot: this.robot!, ...sample });
  }

  defer(deliver: () => void): void {
    this.#emit({ type: "deferred", deliver });
  }

  handleConnect(robot: string, instance: string, features: number, nowMs: number): void {
    const isNewRun = instance !== this.robotInstance;
    // What was meant for one robot must not reach another.
    if (robot !== this.robot) this.set.close(nowMs);
    if (robot !== this.robot) this.topics.inbox.clear();
    this.#addressTopics(robot);
    this.robot = robot;
    this.robotInstance = instance;
    this.stops.handleConnect();
    this.set.handleConnect({ instance, isNewRun, features }, nowMs);
    if (!isNewRun) return;
    this.stops.handleNewRobot(robot);
  }

  setClash(clash: boolean, nowMs: number): void {
    this.#clash = clash;
    for (const channel of this.set.all) channel.handleClash?.(clash, nowMs);
  }

  #addressTopics(robot: string): void {
    if (robot !== (this.#topicsFor ?? robot)) this.topics.outbox.clear();
    this.#topicsFor = robot;
  }

  #checkRobot(robot: string): void {
    if (robot === this.robot && robot !== undefined) return;
    const known = this.robot === undefined ? "none has connected yet" : `it must be ${JSON.stringify(this.robot)}`;
    throw new EmberlinkError("unknown_robot", `"robot" names no robot that is known here; ${known}`);
  }
}
