import {
  type ExpectNotice,
  type Finding,
  type FindingNotice,
  readTopic,
  type SeenNotice,
  type Topic,
} from "../channels/monitoring/findings.js";
import type { Moment } from "../clock/peer-clock.js";
import { RecentMap } from "../recent-map.js";
import { MAX_STREAMS, MAX_TELEMETRY_NAMES, MAX_TOPICS } from "../wire/constants.js";
import type { OperatorEvent } from "./operator-channels.js";

interface TopicState {
  /** The type of the last finding about it in the robot's current run. */
  lastFinding: Finding["type"] | undefined;
  /** A stall that has not ended, and the run that reported it. */
  stall: { readonly instance: string; readonly atMs: number; readonly ruleVersion: number } | undefined;
}

/** The operator's record of a robot's topics. It keeps their findings correct across a restart of either end. */
export class TopicHistory {
  readonly #topics = {
    telemetry: new RecentMap<string, TopicState>(MAX_TELEMETRY_NAMES),
    camera: new RecentMap<string, TopicState>(MAX_STREAMS),
    topic: new RecentMap<string, TopicState>(MAX_TOPICS),
  };
  #robot = "";
  #instance = "";
  #lowBandwidth = false;

  /** Returns the topics that a restarted robot should expect, so that it can notice a missing sensor. */
  handleConnect(robot: string, instance: string): ExpectNotice | undefined {
    if (instance === this.#instance) return undefined;
    for (const ofKind of Object.values(this.#topics)) {
      if (robot !== this.#robot) ofKind.clear();
      for (const state of ofKind.values()) state.lastFinding = undefined;
    }
    [this.#robot, this.#instance, this.#lowBandwidth] = [robot, instance, false];
    const [telemetry, camera] = [this.#topics.telemetry.keys(), this.#topics.camera.keys()];
    return telemetry.length + camera.length > 0 ? { type: "expect", telemetry, camera } : undefined;
  }

  /** Returns the events to pass on in place of this one. */
  handleEvent(event: OperatorEvent): OperatorEvent[] {
    switch (event.type) {
      case "sample":
        return [...this.#handleUpdate({ kind: "telemetry", name: event.name }, event.made), event];
      case "topic":
        return [...this.#handleUpdate({ kind: "topic", name: event.value.info.topic }, event.value.made), event];
      case "strip":
      case "slice":
        return [...this.#handleUpdate({ kind: "camera", name: event.stream }, event.captured), event];
      case "notice": {
        const notice = (event.value ?? {}) as FindingNotice | SeenNotice;
        if (notice.type !== "seen") return this.#isNew(notice, event.made) ? [event] : [];
        const topic = readTopic(notice);
        return topic ? this.#handleUpdate(topic, event.made) : [];
      }
      default:
        return [event];
    }
  }

  /** A restarted robot does not know the stalls of its earlier run, so their end is emitted here. */
  #handleUpdate(topic: Topic, made: Moment): OperatorEvent[] {
    const state = this.#stateOf(topic);
    const { stall } = state;
    if (!stall || stall.instance === this.#instance) return [];
    state.stall = undefined;
    const silenceMs = Math.round(made.atMs - stall.atMs);
    const value: Finding = { type: "resumed", ...topic, silenceMs, ruleVersion: stall.ruleVersion };
    return [{ type: "notice", robot: this.#robot, value, made }];
  }

  /** A repeated finding is not new if its first copy was still in flight when this run of the operator started. */
  #isNew(notice: FindingNotice, made: Moment): boolean {
    if (notice.type === "low_bandwidth") {
      const wasActive = this.#lowBandwidth;
      this.#lowBandwidth = notice.active;
      return !(notice.repeated && wasActive);
    }
    const topic = readTopic(notice);
    if (!topic) return true;
    const state = this.#stateOf(topic);
    if (notice.repeated && state.lastFinding === notice.type) return false;
    state.lastFinding = notice.type;
    if (notice.type === "resumed") state.stall = undefined;
    if (notice.type === "stall")
      state.stall = { instance: this.#instance, atMs: made.atMs, ruleVersion: notice.ruleVersion };
    return true;
  }

  #stateOf({ kind, name }: Topic): TopicState {
    return this.#topics[kind].touch(name, () => ({ lastFinding: undefined, stall: undefined }));
  }
}
