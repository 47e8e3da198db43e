// How a robot wants a command to be shown to the operator.

import type { Channel, Peer } from "../../connection/channel.js";
import { RecentMap } from "../../recent-map.js";
import { NEVER } from "../../time.js";
import { parseOrKeep } from "../../wire/format.js";
import type { ReliableChannel } from "../reliable/reliable-channel.js";
import { RANK, type ReliableOutbox } from "../reliable/reliable-outbox.js";

const REMEMBERED_RUNS = 4;
/** A new connection is left this long to its first picture, which driving needs, and which a thin link is slow with. */
const FIRST_PICTURE_MS = 1000;
const NONE = "[]";

/** What the protocol reads of a control. The rest is JSON that it only carries, and that each driver validates. */
export interface ControlRule {
  readonly kind: string;
  readonly state?: string | undefined;
}

/** Returns the telemetry name that reports the control's state, if it has one. */
export function stateNameOf(command: string, { kind, state }: ControlRule): string | undefined {
  return state ?? (kind === "button" || kind === "pad" ? undefined : command);
}

/** Sends the newest list of controls to each run of the operator, as bulk. */
export class ControlsOutbox implements Channel {
  readonly #outbox: ReliableOutbox;
  #json = NONE;
  #version = 0;
  #unsent = false;
  #sendFromMs = NEVER;
  #cancel: (() => void) | undefined;

  constructor(outbox: ReliableOutbox) {
    this.#outbox = outbox;
  }

  get timerAtMs(): number {
    return this.#unsent ? this.#sendFromMs : NEVER;
  }

  configure(controls: readonly (readonly [name: string, control: ControlRule])[]): void {
    const json = JSON.stringify(controls);
    if (json === this.#json) return;
    this.#json = json;
    this.#version += 1;
    this.#startOver();
  }

  handleConnect({ isNewRun }: Peer, nowMs: number): void {
    this.#sendFromMs = nowMs + FIRST_PICTURE_MS;
    if (isNewRun && this.#version > 0) this.#startOver();
  }

  handleTimeout(nowMs: number): void {
    if (nowMs < this.timerAtMs) return;
    this.#unsent = false;
    const content = { type: "controls", version: this.#version, json: this.#json } as const;
    this.#cancel = this.#outbox.add({ content, rank: RANK.controls, madeAtMs: nowMs });
  }

  #startOver(): void {
    this.#cancel?.();
    this.#unsent = true;
  }
}

/** `declared` is as the robot sent it, and has not been validated. It is `undefined` if this run has sent none. */
export interface ControlsEvent {
  readonly type: "controls";
  readonly declared: unknown;
}

/** Emits the connected robot's controls when they change. A robot that returns after a clash does not send them again. */
export class ControlsInbox implements Channel {
  readonly #byRun = new RecentMap<string, { readonly version: number; readonly json: string }>(REMEMBERED_RUNS);
  readonly #emit: (event: ControlsEvent) => void;
  #json: string | undefined;

  constructor(reliable: ReliableChannel, emit: (event: ControlsEvent) => void) {
    this.#emit = emit;
    reliable.on("controls", (controls, { peer }) => {
      if (controls.version <= (this.#byRun.get(peer)?.version ?? 0)) return;
      this.#byRun.set(peer, controls);
      this.#show(controls.json);
    });
  }

  handleConnect({ instance }: Peer): void {
    this.#show(this.#byRun.get(instance)?.json);
  }

  #show(json: string | undefined): void {
    if (json === this.#json) return;
    this.#json = json;
    this.#emit({ type: "controls", declared: json && parseOrKeep(json) });
  }
}
