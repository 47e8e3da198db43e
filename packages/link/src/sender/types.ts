import type { EventEmitter } from "node:events";
import type { Control } from "@emberlink/config";
import type { EncodedFrame, EncodedSource, FrameOptions, InputFrame, PlayOptions, Source } from "@emberlink/media";
import type {
  CloseReason,
  EncoderAdvice,
  StreamChange,
  StreamState,
  TopicRule,
  TopicRules,
  Warning,
} from "@emberlink/protocol";
import type {
  Aged,
  FailsafeEvent,
  MadeAt,
  MessageEvent,
  MessageOptions,
  MessageOutcomeEvent,
  PathStatus,
  ReleaseEvent,
  StopEvent,
} from "../events/types.js";
import type {
  AdvertisedEvent,
  PublishOptions,
  SubscribeOptions,
  TopicDescription,
  TopicInfo,
  TopicValue,
} from "../topics/types.js";

export interface CommandEvent extends Aged {
  readonly type: "command";
  /** The id is the same at both ends. */
  readonly id: string;
  readonly name: string;
  readonly data: unknown;
  /** The deadline on the host's monotonic clock. Do not act on the command after it. */
  readonly expiresAtMs: number;
  /** If the command has a deadman, the time on the same clock at which it trips unless another such command comes. */
  readonly failsafeAtMs?: number;
}

/** The operator's end has the message, and keeps it until a program there reads it. The outcome follows then. */
export interface HeldEvent {
  readonly type: "held";
  readonly id: string;
  readonly tag: string;
}

/** How a request ended. After a miss, `data` is what the fallback returned. */
export interface Reply {
  readonly type: "answer" | "miss";
  readonly id: string | number;
  readonly name: string;
  readonly data?: unknown;
  readonly elapsedMs: number;
}

export interface RequestOptions extends MadeAt {
  /** The id that the operator's end sees. One is generated if it is omitted or has been used before. */
  readonly id?: string | number;
  /** It overrides the budget that is set for the request's name. */
  readonly budgetMs?: number;
  /** Called on a miss, with the request's data. It may be async. */
  readonly fallback?: (data: unknown) => unknown;
}

/** The settings that can change while the sender runs. */
export interface SenderRules {
  /** Rules by name. An unlisted command has a budget of 1,000 ms, and `drive` also has the defaults below. */
  readonly commands?: Readonly<Record<string, CommandRule>>;
  /** Rules by name. An unlisted request has a budget of 1,000 ms. */
  readonly requests?: Readonly<Record<string, { readonly budgetMs?: number }>>;
  /** Rules by the name of a topic, a telemetry value or a camera. */
  readonly topics?: Readonly<Record<string, Partial<TopicRule>>>;
  /** How many median periods of silence make a stall. The default is 5. */
  readonly stallFactor?: TopicRules["stallFactor"];
  readonly lowBandwidth?: Partial<TopicRules["lowBandwidth"]>;
}

interface CommandRule {
  /** A command is emitted only if it is provably no older than this. */
  readonly budgetMs?: number;
  /** The time from the last such command to a `failsafe`. It is 1,000 for `drive` and a pad, and otherwise a lost link. */
  readonly deadmanMs?: number | "off";
  /**
   * A command is refused if the operator's picture was older than this, or absent. It is 2,000 for `drive` on a robot
   * with a camera.
   */
  readonly maxPictureAgeMs?: number | "off";
  /** The stream whose picture `maxPictureAgeMs` applies to. The default is the first stream. */
  readonly stream?: string;
  /** A stop neither refuses the command nor trips its deadman. It holds only for the exact name, and not for `drive`. */
  readonly duringStop?: boolean;
  /** How the console shows the command. */
  readonly control?: ControlOptions | "button" | "switch" | "pad";
}

type OptionOfChoice = string | number | { readonly value: string | number; readonly label?: string };
type ControlOf<Kind> = Partial<Omit<Extract<Control, { kind: Kind }>, "options">> & { readonly kind: Kind };
type WithoutNulls<Keys> = { [Key in keyof Keys]: Exclude<Keys[Key], null> };

/** A `Control` in which whatever has a default may be left out. */
export type ControlOptions = WithoutNulls<
  | ControlOf<"button">
  | ControlOf<"switch">
  | (ControlOf<"slider"> & { readonly min: number; readonly max: number })
  | (ControlOf<"choice"> & { readonly options: readonly OptionOfChoice[] })
  | ControlOf<"pad">
>;

export interface RobotStopEvent extends StopEvent {
  /** The commands that are declared `duringStop`, if there are any. What they work need not halt. */
  readonly except?: readonly string[];
}

export interface SenderStatus {
  /** "waiting" until a receiver has first answered. */
  readonly link: "waiting" | "up" | "lost";
  /** The entry of `to` that the robot is on, or was on last. It is `null` until one has answered, and with a relay. */
  readonly receiver: string | null;
  /** Why the receiver closed the link, while it is lost for that reason. `null` for an outage. */
  readonly closeReason: CloseReason | null;
  /** The state of the first stream's camera. */
  readonly camera: "none" | "live" | "stalled";
  readonly streams: readonly StreamState[];
  readonly lowBandwidth: boolean;
  /** The rate, in full-size strips a second. */
  readonly rung: number;
  /** This and the next two are `null` unless the link is up. */
  readonly roundTripMs: number | null;
  readonly queueDelayMs: number | null;
  /** From 0 to 1. */
  readonly loss: number | null;
  readonly paths: readonly PathStatus[];
  readonly pendingAlerts: number;
  /** How many messages the operator's end has not confirmed. */
  readonly pendingMessages: number;
  /** How many messages the operator's end holds that no program there has read. */
  readonly unreadMessages: number;
  /** Samples that were held back, and are yet to be filled in. */
  readonly pendingBackfill: number;
  /** The id of the stop that holds. Look at it when you start, since it may be from an earlier run. */
  readonly stop: string | null;
  /** The deadmen that are tripped. All declared deadmen start out tripped. */
  readonly failsafes: readonly Omit<FailsafeEvent, "type">[];
  /** Why the stop or an alert cannot be stored, for as long as that lasts. */
  readonly stateError: string | null;
  readonly ignoredDatagrams: number;
}

export interface EncoderEvent extends EncoderAdvice {
  readonly stream: string;
}

export interface SenderEvents {
  /** The receiver has stored the alert with this id, which may be from an earlier run. */
  delivered: [{ readonly id: string }];
  command: [CommandEvent];
  /** Commands of that name have stopped. The next of them ends the failsafe. */
  failsafe: [FailsafeEvent];
  stop: [RobotStopEvent];
  release: [ReleaseEvent];
  /** A message that arrives while there is no listener is kept for the next listener. */
  message: [MessageEvent];
  /** Emitted before the kept messages, if `count` others could not be kept. */
  missed_events: [{ readonly type: "missed_events"; readonly of: "message"; readonly count: number }];
  /** Emitted for each value that arrives because of a subscription. A listener does not subscribe. */
  topic: [TopicValue];
  advertised: [AdvertisedEvent];
  held: [HeldEvent];
  /** What became of a message. */
  outcome: [MessageOutcomeEvent];
  /** Emitted four times a second. */
  status: [SenderStatus];
  warning: [Warning];
  /** Emitted during `offerEncoded` when the bitrate should change, or the next frame should be a keyframe. */
  encoder: [EncoderEvent];
  /** The codec failed, which is also a `warning`. Its stream is stalled until it works again. It needs no listener. */
  error: [Error];
}

export type FlushOptions = { readonly timeoutMs?: number; readonly signal?: AbortSignal };

/** The robot's end of the link. No call waits for the link, and each refusal is an `EmberlinkError`. */
export interface Sender extends EventEmitter<SenderEvents> {
  /** Sends this frame in place of any earlier one of its stream. Its bytes are copied. */
  offerFrame(frame: InputFrame, options?: FrameOptions & MadeAt): void;
  /**
   * Sends a frame that is already H.264, untouched. Offer every frame, in order. Its bytes are copied. Frames that are
   * given to `offerFrame` for the same stream are its fallback.
   */
  offerEncoded(frame: EncodedFrame, options?: Omit<FrameOptions, "depth"> & MadeAt): void;
  /**
   * Checks a frame that you skipped for hot spots and the thermal peak, and does not send it. Returns `false` if its
   * stream checks no frame of this format.
   */
  inspectFrame(frame: InputFrame, options?: FrameOptions & MadeAt): boolean;
  /**
   * Offers a source's frames until it ends, `signal` aborts or the sender is closed. A source that fails is run again,
   * with a `warning`. It rejects only for a failure at the start, before any frame, or one of standard input.
   */
  play(source: Source<InputFrame> | EncodedSource, options?: PlayOptions): Promise<void>;
  /** Changes a stream's weight, or pauses or starts it, as the operator can. */
  setStream(name: string, change: StreamChange): void;
  /**
   * Stores an alert, and sends it until the receiver has stored it. Returns the id that the receiver will show. With an
   * `id` of your own, such as `5be0c19a7d3f4e21-0`, it can be raised again after a crash and still arrives once.
   */
  alert(name: string, data?: unknown, options?: { readonly id?: string } & MadeAt): string;
  /** Sends this value in place of any earlier one of its name. */
  telemetry(name: string, value: unknown, options?: MadeAt): void;
  /** Sends a copy of up to 8 MiB in place of the topic's earlier value, while the operator's end subscribes. */
  publish(topic: string, data: Uint8Array, options?: PublishOptions): void;
  /** Lists a topic at the operator's end before its first value. */
  advertise(topic: string, description: TopicDescription): void;
  /** Yields the newest value of an operator's topic whenever the loop is ready. The topic crosses until the loop ends. */
  subscribe(topic: string, options?: SubscribeOptions): AsyncIterableIterator<TopicValue>;
  /** Returns the topics that the operator's end offers. */
  topics(): TopicInfo[];
  /** Sends up to 256 KiB of JSON. Returns the id that the receiver and the `outcome` will show. */
  message(tag: string, data?: unknown, options?: MessageOptions): string;
  /** Sends a request, and resolves to its answer or to a miss within the budget. A refusal is thrown at once. */
  request(name: string, data?: unknown, options?: RequestOptions): Promise<Reply>;
  /** Reports that the program has halted by itself. The deadman trips at both ends, and motion needs a new press. */
  failsafe(name?: string): void;
  /** Tells the operator why a command, or the last of this name, was not carried out. Up to 200 bytes are shown. */
  refuse(command: string | { readonly name: string; readonly id?: string }, reason: string): void;
  /** Changes one rule. `key` is as in a config file, such as "low_bandwidth.mode". `null` restores the default. */
  set(key: string, value: unknown, options?: MadeAt): void;
  /** Replaces all the rules. Those left out go back to their defaults. */
  configure(rules: SenderRules): void;
  /** Connects with this key from now on. The stop and the pending alerts move to it. */
  setKey(key: Uint8Array): Promise<void>;
  status(): SenderStatus;
  /**
   * Waits up to `timeoutMs` (10 s) for the receiver to have all alerts and messages and the last values and frame.
   * Returns whether it has.
   */
  flush(options?: FlushOptions): Promise<boolean>;
  /** Ends the link at once. Pending alerts wait for the next run, and messages get their outcome. */
  close(): Promise<void>;
}
