import { AlertOutbox, type PendingAlert } from "../channels/alerts/alert-outbox.js";
import { type CommandEvent, CommandInbox } from "../channels/commands/command-inbox.js";
import { type CommandRules, DEFAULT_TERMS, type Terms } from "../channels/commands/command-rules.js";
import { ControlsOutbox, stateNameOf } from "../channels/commands/controls.js";
import { RefusalOutbox } from "../channels/commands/refusals.js";
import { FilesChannel } from "../channels/files/files-channel.js";
import { MessagesChannel, type MessagesEvent } from "../channels/messages/messages-channel.js";
import type { Finding } from "../channels/monitoring/findings.js";
import { TopicMonitor } from "../channels/monitoring/topic-monitor.js";
import { NoticeQueue } from "../channels/reliable/notice-queue.js";
import { type NoticeEvent, ReliableChannel } from "../channels/reliable/reliable-channel.js";
import { type ReplyEvent, RequestOutbox, type RequestRules } from "../channels/requests/request-outbox.js";
import { DEFAULT_TOPIC_RULES, type TopicRules } from "../channels/telemetry/rules.js";
import { type Sample, TelemetryOutbox } from "../channels/telemetry/telemetry-outbox.js";
import type { TopicDescription } from "../channels/topics/description.js";
import type { TopicEvent } from "../channels/topics/topic-inbox.js";
import { TopicsChannel, type TopicsHost } from "../channels/topics/topics-channel.js";
import type { Value } from "../channels/topics/transfer.js";
import { type StreamChange, type StreamEncodeRequest, VideoOutbox } from "../channels/video/video-outbox.js";
import type { Announce, Channel, DeferredEvent, Peer } from "../connection/channel.js";
import { ChannelSet } from "../connection/channel-set.js";
import type { CloseReason } from "../connection/records.js";
import type { Bond } from "../path/bond.js";
import { checkNamedValue } from "../wire/limits.js";

/** The robot's rules for commands and requests, by name. */
export interface Rules {
  readonly commands: CommandRules;
  readonly requests: RequestRules;
}

export type RobotChannelEvent = CommandEvent | ReplyEvent | MessagesEvent | NoticeEvent;

/** The robot has left one receiver for another. Both are places in its list. */
export interface MoveEvent {
  readonly type: "moved";
  readonly from: number;
  readonly to: number;
  /** Why the receiver that was left had closed the connection. It is `undefined` if it fell silent. */
  readonly closeReason: CloseReason | undefined;
}

export type RobotEvent<Frame> =
  | RobotChannelEvent
  | MoveEvent
  | DeferredEvent
  | TopicEvent
  /** The operator has stored this alert. */
  | { readonly type: "delivered"; readonly id: string }
  | ({ readonly type: "encode" } & StreamEncodeRequest<Frame>);

/** The events that metrics count. An alert's `madeAtMs` is on the endpoint's clock. */
export type Observation = Finding | RobotChannelEvent | { readonly type: "acknowledged"; readonly madeAtMs: number };

export interface RobotChannelOptions {
  /** The id of the stop that held when an earlier run ended. */
  readonly heldStop?: string | undefined;
  /** The alerts that earlier runs left undelivered, oldest first. */
  readonly restoredAlerts?: readonly PendingAlert[];
  /** Returns whether any program would receive a command now. By default one always would. */
  readonly hasListener?: () => boolean;
  readonly topicRules?: TopicRules;
  readonly topicsHost?: TopicsHost;
  /** The streams that are known from the start, first stream first. */
  readonly streams?: ReadonlyMap<string, StreamChange>;
  /** Each function creates an optional channel, which may use the others. */
  readonly extensions?: readonly ((host: RobotChannels<unknown>) => Channel)[];
}

export interface RobotChannelsSetup<Frame> {
  /** This run of the robot. */
  readonly instance: string;
  readonly bond: Bond;
  readonly announce: Announce;
  /** Sends a heartbeat at once, because the state in it has changed. */
  sendState(): void;
  linkUp(): boolean;
  emit(event: RobotEvent<Frame>): void;
}

/** The robot's end of every channel. They outlive connections. */
export class RobotChannels<Frame = unknown> {
  readonly alerts: AlertOutbox;
  readonly commands: CommandInbox;
  readonly refusals: RefusalOutbox;
  readonly telemetry = new TelemetryOutbox();
  readonly monitor: TopicMonitor;
  readonly reliable: ReliableChannel;
  readonly messages: MessagesChannel;
  readonly requests: RequestOutbox;
  readonly topics: TopicsChannel;
  readonly video: VideoOutbox<Frame>;
  readonly files = new FilesChannel("robot");
  readonly set: ChannelSet;
  /** It must not call back into the endpoint. */
  observer: ((observation: Observation) => void) | undefined;
  readonly #setup: RobotChannelsSetup<Frame>;
  readonly #terms: NoticeQueue;
  readonly #controls: ControlsOutbox;
  #everConnected = false;
  /** Some operator has been sent terms. If the robot returns to it, it has those, and not the defaults. */
  #termsSent = false;

  constructor(setup: RobotChannelsSetup<Frame>, options: RobotChannelOptions, nowMs: number) {
    const { instance, bond, announce, linkUp } = setup;
    const { heldStop, hasListener = () => true, restoredAlerts = [], streams = new Map(), extensions = [] } = options;
    const emit = (event: RobotChannelEvent): void => {
      this.observer?.(event);
      setup.emit(event);
    };
    this.#setup = setup;
    this.alerts = new AlertOutbox(instance, restoredAlerts, (id, madeAtMs) => {
      this.observer?.({ type: "acknowledged", madeAtMs });
      setup.emit({ type: "delivered", id });
    });
    this.commands = new CommandInbox({ heldStop, hasListener, announce, hasCamera: () => this.video.hasStreams }, emit);
    this.reliable = new ReliableChannel((event, atMs) => {
      if (event.type === "notice") this.video.handleNotice(event.value, atMs);
      emit(event);
    });
    this.messages = new MessagesChannel(instance, this.reliable, emit);
    this.requests = new RequestOutbox(instance, this.reliable, emit);
    this.#terms = new NoticeQueue("budgets", this.reliable.outbox);
    this.#controls = new ControlsOutbox(this.reliable.outbox);
    this.refusals = new RefusalOutbox(this.reliable.outbox);
    this.monitor = new TopicMonitor(
      {
        pacer: bond.pacer,
        telemetry: this.telemetry,
        notices: this.reliable.notices,
        linkUp,
        onLimits: () => this.topics.applyLimits(),
        emit: (...finding) => this.#emitFinding(...finding),
      },
      options.topicRules ?? DEFAULT_TOPIC_RULES,
      nowMs,
    );
    this.topics = new TopicsChannel(
      {
        limitsOf: (topic) => this.monitor.limitsOf(topic),
        usesSpare: () => !this.monitor.lowBandwidth,
        emit: setup.emit,
      },
      options.topicsHost,
    );
    this.video = new VideoOutbox<Frame>(
      {
        bond,
        linkUp,
        announce,
        topics: this.monitor,
        requestEncode: (request) => setup.emit({ type: "encode", ...request }),
      },
      streams,
      nowMs,
    );
    this.set = new ChannelSet([
      this.alerts,
      this.commands,
      ...extensions.map((create) => create(this)),
      this.telemetry,
      this.requests,
      this.reliable,
      this.messages,
      { handleConnect: (peer, atMs) => this.#sendTermsTo(peer, atMs) },
      this.#controls,
      this.refusals,
      this.topics,
      this.video,
      this.monitor,
      this.files,
    ]);
  }

  /** The operator has every alert and message, the newest value of each name, and each running stream's newest frame. */
  get delivered(): boolean {
    return (
      this.alerts.pendingCount === 0 &&
      this.messages.delivered &&
      this.telemetry.delivered &&
      this.topics.outbox.delivered &&
      this.video.delivered
    );
  }

  /** Everything is delivered, the picture cannot be made any sharper, and no backfill is under way. */
  get settled(): boolean {
    return this.delivered && this.video.settled && !this.monitor.backfilling;
  }

  configure(rules: Rules, nowMs: number): void {
    const before = this.commands.terms;
    this.commands.configure(rules.commands);
    this.requests.configure(rules.requests);
    const { terms } = this.commands;
    if (this.#everConnected && !sameTerms(terms, before)) this.#sendTerms(nowMs);
    const controls = [...rules.commands].flatMap(([name, { control }]) => (control ? [[name, control] as const] : []));
    this.#controls.configure(controls);
    this.monitor.stalls.setStates(controls.flatMap(([name, control]) => stateNameOf(name, control) ?? []));
  }

  /** Throws an `EmberlinkError` if the sample is refused. */
  publish(sample: Sample, nowMs: number): void {
    checkNamedValue(sample.name, sample.json, "a telemetry value");
    this.telemetry.publish(sample, nowMs);
    this.monitor.stalls.note({ kind: "telemetry", name: sample.name }, sample.madeAtMs, nowMs);
  }

  /** Throws an `EmberlinkError` if the value is refused. */
  publishTopic(topic: string, value: Value, description: Partial<TopicDescription>, nowMs: number): void {
    this.topics.outbox.publish(topic, value, description, nowMs);
    this.monitor.noteTopicValue(topic, value.madeAtMs, nowMs);
  }

  defer(deliver: () => void): void {
    this.#setup.emit({ type: "deferred", deliver });
  }

  #sendTermsTo({ isNewRun }: Peer, nowMs: number): void {
    this.#everConnected = true;
    if (isNewRun && (this.#termsSent || !sameTerms(this.commands.terms, DEFAULT_TERMS))) this.#sendTerms(nowMs);
  }

  #sendTerms(nowMs: number): void {
    this.#termsSent = true;
    this.#terms.send(this.commands.terms, nowMs);
  }

  #emitFinding(finding: Finding, atMs: number): void {
    this.observer?.(finding);
    this.reliable.notices.send(finding, atMs);
    // The operator's status should change no later than the event arrives.
    if (finding.type === "low_bandwidth") this.#setup.sendState();
  }
}

function sameTerms(a: readonly Terms[], b: readonly Terms[]): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
