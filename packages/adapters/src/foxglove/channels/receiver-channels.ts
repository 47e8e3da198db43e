import {
  Clock,
  deferReceipt,
  type OperatorAdvertisedEvent,
  type OperatorTopicValue,
  type Receiver,
  type StatusEvent,
  type TopicInfo,
} from "@emberlink/link";
import type { Warning } from "@emberlink/protocol";
import { EventMessages, type JsonMessage } from "../../mcap/channels/event-messages.js";
import { AGE_SCHEMA } from "../../mcap/channels/schemas.js";
import { publishedTopicName, streamTopicName, topicName } from "../../mcap/channels/topic-names.js";
import { type RecordedEvent, robotOf } from "../../mcap/format.js";
import { arrivalOf, type TopicArrival } from "../../topics/index.js";
import { describeJson } from "./channel.js";
import { ChannelTable, type Group } from "./channel-table.js";
import { EventChannel } from "./event-channel.js";
import { PictureFeed } from "./picture-feed.js";
import { StreamChannels } from "./stream-channels.js";
import { topicChannel } from "./topic-channel.js";
import { wallTimestamp } from "./wall-time.js";

/** Keeps a table of channels in step with a receiver, until `signal` aborts. */
export class ReceiverChannels {
  readonly table = new ChannelTable();
  readonly #receiver: Receiver;
  readonly #clock = new Clock();
  readonly #now = (): number => this.#clock.now();
  readonly #messages = new EventMessages();
  #robots = new Set<string>();

  constructor(receiver: Receiver, signal: AbortSignal) {
    this.#receiver = receiver;
    // A layout names these two, and a viewer reports a topic that it cannot find.
    this.#channel(undefined, "events", { topic: topicName("log"), schema: "foxglove.Log" });
    this.#channel(undefined, "events", { topic: topicName("picture_age"), schema: AGE_SCHEMA });
    void this.#follow(signal);
  }

  async #follow(signal: AbortSignal): Promise<void> {
    const receiver = this.#receiver;
    const addWarning = (warning: Warning): void => this.#add({ type: "warning", ...warning });
    const addArrival = (value: OperatorTopicValue): void => this.#add(arrivalOf(value));
    const addTopic = (info: OperatorAdvertisedEvent): void => this.#addTopic(info.robot, info);
    receiver.on("warning", addWarning).on("topic", addArrival).on("advertised", addTopic);
    // Unlike a listener, this also yields the alerts and values that came before the server started.
    for await (const event of receiver.events({ signal })) {
      // No viewer gets a message, so reading one must not count as its delivery.
      deferReceipt(event)(false);
      // Its viewers do not sign in, so they are not told users' names and addresses.
      if (event.type !== "audit") this.#add(event);
      if (event.type === "status") this.#addStatus(event);
      if (event.type === "revoked") this.#removeGone();
    }
    receiver.off("warning", addWarning).off("topic", addArrival).off("advertised", addTopic);
  }

  #add(event: RecordedEvent): void {
    const robot = robotOf(event);
    for (const message of this.#messages.of(event, wallTimestamp("ageMs" in event ? event.ageMs : 0))) {
      const { schema, content } = message;
      switch (schema) {
        case "foxglove.Log":
          this.#channel(undefined, "events", message).add(content, event.type === "alert" ? "alerts" : "lines");
          break;
        case "emberlink.alert":
          this.#channel(robot, "events", message).add(content, "alerts");
          break;
        case AGE_SCHEMA: {
          const subject = JSON.stringify([robot, (content as { stream: string }).stream]);
          this.#channel(undefined, "events", message).add(content, { subject });
          break;
        }
        case "emberlink.topic":
          this.#channel(robot, "events", message).add(content, { subject: (content as TopicArrival).topic });
          break;
        case "emberlink.status":
          if (robot !== undefined) this.#channel(robot, "events", message).add(content, { subject: "" });
          break;
        case "emberlink.telemetry":
        case "foxglove.LocationFix":
          this.#channel(robot, "telemetry", message).add(content, { subject: "" });
      }
    }
  }

  #addStatus({ robot, streams }: StatusEvent): void {
    if (robot === null) return;
    if (!this.#robots.has(robot)) this.#addRobot(robot);
    // A robot may restart with other streams. The overlay of one that is gone would stop ageing.
    const prefixes = streams.map(({ name }) => streamTopicName(robot, name, ""));
    this.table.keep(robot, "streams", (key) => prefixes.some((prefix) => key.startsWith(prefix)));
    for (const stream of streams) {
      const { name } = stream;
      const make = (): StreamChannels =>
        new StreamChannels(robot, name, new PictureFeed(this.#receiver, robot, name, this.#now), this.#now);
      this.table.touch(robot, "streams", streamTopicName(robot, name, ""), make).update(stream, this.table);
    }
  }

  #addRobot(robot: string): void {
    // With a single key, a robot of another name replaces the last one without any event.
    this.#removeGone();
    this.#robots.add(robot);
    this.#channel(robot, "events", { topic: topicName(robot, "alert"), schema: "emberlink.alert" });
    if (this.#receiver.robots.includes(robot))
      for (const info of this.#receiver.topics(robot)) this.#addTopic(robot, info);
  }

  #addTopic(robot: string, info: TopicInfo): void {
    const nameOf = (topic: string): string | undefined => this.table.find(robot, "topics", topic)?.description.topic;
    const name = publishedTopicName(robot, info.topic, nameOf);
    this.table.replace(robot, "topics", info.topic, topicChannel(this.#receiver, robot, info, name));
  }

  #removeGone(): void {
    const { robots } = this.#receiver;
    this.#robots = new Set(robots.filter((robot) => this.#robots.has(robot)));
    this.table.keepRobots(robots);
  }

  #channel(robot: string | undefined, group: Group, { topic, schema }: Omit<JsonMessage, "content">): EventChannel {
    return this.table.touch(robot, group, topic, () => new EventChannel(describeJson(topic, schema), this.#now));
  }
}
