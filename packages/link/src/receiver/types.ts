import type { EventEmitter } from "node:events";
import type { Control } from "@emberlink/config";
import type { StreamChange } from "@emberlink/protocol";
import type { MessageOptions } from "../events/types.js";
import type { FileTransfers } from "../files/operator/types.js";
import type {
  OperatorTopicValue,
  PublishOptions,
  SubscribeOptions,
  TopicDescription,
  TopicInfo,
} from "../topics/types.js";
import type { AlertEvent, LinkEvent, Picture, ReceiverEvents, RequestEvent, StatusEvent } from "./events.js";

/** Keys by the name of the robot that holds each. */
export type RobotKeys = ReadonlyMap<string, Uint8Array> | Readonly<Record<string, Uint8Array>>;

/** A robot whose key was replaced is in both, and one that keeps a key through a change is in neither. */
export interface KeyChanges {
  readonly added: readonly string[];
  readonly revoked: readonly string[];
}

/** A command that a robot has a rule for: `drive`, and those under `commands` in its settings. */
export interface DeclaredCommand {
  readonly name: string;
  readonly budgetMs: number;
  readonly deadmanMs: number | null;
  /** The stream whose picture age the robot checks, or `null` for the first stream. */
  readonly stream: string | null;
  /** Present if the robot takes the command while it is stopped. */
  readonly duringStop?: true;
  /** How to show the command, if the robot says. It may come a moment later than the rest. */
  readonly control?: Control;
}

export interface PictureChoice {
  /** The name is required if there are several robots. */
  readonly robot?: string | undefined;
  /** The default is the robot's first stream. */
  readonly stream?: string | undefined;
}

export interface ReleaseOptions {
  /** It applies only if it is less than the robot's own budget. */
  readonly budgetMs?: number;
  /** When the operator gave it, on this host's monotonic clock. The default is now. */
  readonly madeAtMs?: number;
}

export interface CommandOptions extends ReleaseOptions {
  /** The age of the picture that the operator saw, if it may be older than the receiver's, or `null` for no picture. */
  readonly pictureAgeMaxMs?: number | null;
  /** For how long the operator had held the control. The robot refuses a press that has lasted through a halt. */
  readonly heldMs?: number;
  /** Says where it came from, in the `command` event. It is not sent to the robot. */
  readonly origin?: string;
}

export interface ServeOptions {
  /** How many requests are worked on at once. The default is 1. */
  readonly concurrency?: number;
  /** Gives up on a request this long after it was made, if the robot would wait longer. */
  readonly budgetMs?: number;
  readonly signal?: AbortSignal;
}

/** Returns the answer's data, or a promise of it. `signal` aborts once an answer can no longer arrive in time. */
export type RequestHandler = (request: RequestEvent, signal: AbortSignal) => unknown;

export interface PicturesOptions extends PictureChoice {
  readonly signal?: AbortSignal;
  /** Two buffers take turns, so a picture's `data` is overwritten by the next but one. It saves garbage collection. */
  readonly reuse?: boolean;
}

/** The operator's end of the link. */
export interface Receiver extends EventEmitter<ReceiverEvents>, FileTransfers {
  /** Where it listens, as `HOST:PORT`; without `listen`, the relay's address. */
  readonly address: string;
  /** The robots' names, sorted. A fleet includes those that have yet to connect. */
  readonly robots: readonly string[];
  /** Replaces a fleet's keys. A robot whose key is gone is cut off at once, and the rest notice nothing. */
  setKeys(keys: RobotKeys): KeyChanges;
  /**
   * Replaces the one key, or with `null` takes it away. The stop and the open alerts move to the new key.
   * If the key has an old key, the robot stays connected with that until it has changed over.
   */
  setKey(key: Uint8Array | null): void;
  /** Returns the unacknowledged alerts of one robot or of all, oldest first for each robot. */
  openAlerts(robot?: string): AlertEvent[];
  /** Marks an alert as dealt with, so that no later run restores it. Returns whether it was open. */
  acknowledge(robot: string, id: string): boolean;
  /** The name is required if there are several robots. */
  status(robot?: string): StatusEvent;
  /** The picture with its ages as of now, or `undefined` before the first strip. */
  picture(choice?: PictureChoice): Picture | undefined;
  /**
   * Yields the newest picture each time that the loop is ready for one, until `signal` aborts or the receiver closes.
   */
  pictures(options?: PicturesOptions): AsyncIterableIterator<Picture>;
  /** Asks for a keyframe of an H.264 stream. An encoder obeys within a round trip, and a copied camera cannot. */
  requestKeyframe(choice?: PictureChoice): void;
  /** Yields each alert that is still kept once, and the newest of everything else. It ends as `pictures` does. */
  events(options?: { readonly signal?: AbortSignal }): AsyncIterableIterator<LinkEvent>;
  /** Returns the commands that the robot declares soon after it connects. */
  commands(robot?: string): DeclaredCommand[];
  /** Sends a command in place of any earlier one of its name. Returns the id that its `outcome` will have. */
  command(robot: string, name: string, data?: unknown, options?: CommandOptions): string;
  /** Latches a stop, and returns its id. Without a name it is for every robot, and with one key any name will do. */
  stop(robot?: string): string;
  /** Clears the stop that has this id. Returns the id that its `outcome` will have. */
  release(robot: string, stop: string, options?: ReleaseOptions): string;
  /** Sends up to 256 KiB of JSON. Returns the id that the robot and its `outcome` will show. */
  message(robot: string, tag: string, data?: unknown, options?: MessageOptions): string;
  /** Sends a copy of up to 8 MiB in place of the topic's earlier value, while the robot subscribes. */
  publish(robot: string | undefined, topic: string, data: Uint8Array, options?: PublishOptions): void;
  /** Lists a topic at the robot before its first value. */
  advertise(robot: string | undefined, topic: string, description: TopicDescription): void;
  /**
   * Yields the newest value of a robot's topic whenever the loop is ready, or without a name that of every robot. The
   * topic crosses until the loop ends.
   */
  subscribe(
    robot: string | undefined,
    topic: string,
    options?: SubscribeOptions,
  ): AsyncIterableIterator<OperatorTopicValue>;
  /** Returns the topics that a robot offers. */
  topics(robot?: string): TopicInfo[];
  /** Answers a `request`. Returns `false` and discards the answer if it can no longer arrive in time. */
  answer(robot: string, id: string | number, data?: unknown): boolean;
  /** Answers every request with `handler`, earliest deadline first, until `signal` aborts or the receiver closes. */
  serve(handler: RequestHandler, options?: ServeOptions): Promise<void>;
  /** Changes one of the robot's `low_bandwidth.*` keys. Resolves once the robot has, and otherwise rejects. */
  set(robot: string, key: string, value: unknown): Promise<void>;
  /** Changes a stream's weight, pauses it, or asks for it with `paused: false`. Settles as `set` does. */
  setStream(robot: string, name: string, change: StreamChange): Promise<void>;
  close(): Promise<void>;
}
