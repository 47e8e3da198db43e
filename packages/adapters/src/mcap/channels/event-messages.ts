import type { StatusEvent } from "@emberlink/link";
import { EventFormatter } from "../event-formatter.js";
import { type RecordedEvent, robotOf } from "../format.js";
import { locationIn } from "./location.js";
import { ageOverlay } from "./picture-messages.js";
import { AGE_SCHEMA, OVERLAY_SCHEMA, type SchemaName } from "./schemas.js";
import type { Timestamp } from "./timestamp.js";
import { streamTopicName, topicName } from "./topic-names.js";

const LOG_LEVELS = { info: 2, warning: 3, error: 4 } as const;

export interface JsonMessage {
  readonly topic: string;
  readonly schema: SchemaName;
  readonly content: object;
}

/** Turns events into the messages that viewers get, from a recording or live. */
export class EventMessages {
  readonly #formatter = new EventFormatter();

  /** Call this with every event in order. `timestamp` is when the event was made. */
  of(event: RecordedEvent, timestamp: Timestamp): JsonMessage[] {
    const robot = robotOf(event);
    const name = event.type === "telemetry" || event.type === "backfill" ? event.name : undefined;
    const messages: JsonMessage[] = [
      { topic: topicName(robot, event.type, name), schema: `emberlink.${event.type}`, content: event },
    ];
    const location = event.type === "telemetry" && locationIn(event.value);
    if (location) {
      const content = { timestamp, frame_id: robot, ...location };
      messages.push({ topic: topicName(robot, "location", name), schema: "foxglove.LocationFix", content });
    }
    if (event.type === "status") messages.push(...ageMessages(event, timestamp));
    for (const { level, text } of this.#formatter.formatEvent(event)) {
      const content = { timestamp, level: LOG_LEVELS[level], message: text, name: robot ?? "", file: "", line: 0 };
      messages.push({ topic: topicName("log"), schema: "foxglove.Log", content });
    }
    return messages;
  }
}

/** These come from the status and not from pictures, so that they go on during an outage. */
function ageMessages({ robot, streams }: StatusEvent, timestamp: Timestamp): JsonMessage[] {
  return streams.flatMap(({ name: stream, picture, pictureAgeMs: ageMs, pictureAgeMaxMs: ageMaxMs }): JsonMessage[] => {
    if (robot === null || !picture) return [];
    const content = ageOverlay({ ...picture, pictureAgeMs: ageMs, pictureAgeMaxMs: ageMaxMs }, timestamp);
    const overlay = { topic: streamTopicName(robot, stream, "overlay"), schema: OVERLAY_SCHEMA, content } as const;
    if (ageMs === null) return [overlay];
    // One topic has every robot's, so that a layout can plot it without knowing their names.
    return [
      overlay,
      { topic: topicName("picture_age"), schema: AGE_SCHEMA, content: { robot, stream, ageMs, ageMaxMs } },
    ];
  });
}
