import { malformed } from "../../wire/bytes.js";
import { MAX_DESCRIPTION_BYTES, MAX_TOPIC_BYTES } from "../../wire/constants.js";
import * as field from "../../wire/fields.js";
import { type Format, format, type RecordOf } from "../../wire/format.js";

/** The most bytes that a fragment's type and fields take. */
export const FRAGMENT_HEAD_BYTES = 1 + 4 + 7 + 7 + 4 + 4;
/** Every fragment but the last has at least this many bytes, which bounds their number. */
export const MIN_FRAGMENT_BYTES = 128;
/** A payload starts with one of these. */
export const CODING = { plain: 0, deflate: 1 } as const;
/** The most values of one series that are under way at once. It limits a topic to as many in a round trip. */
export const MAX_OPEN_TRANSFERS = 32;

/** The largest value of each type of record, before compression. */
export const MAX_VALUE_BYTES = {
  topic_value: MAX_TOPIC_BYTES,
  topic_description: MAX_DESCRIPTION_BYTES,
  topic_subscriptions: 8192,
} as const;

const FRAGMENT = {
  series: field.varint,
  number: field.varint,
  madeAt: field.signed,
  payloadBytes: field.varint,
  offset: field.varint,
  bytes: field.rest,
};

export type TopicFragment = field.Values<typeof FRAGMENT>;

export const TOPIC_FORMATS = {
  /** Its series is the id of a subscription. */
  topic_value: fragmentFormat(34, MAX_VALUE_BYTES.topic_value),
  /** Its series is the id of the description. */
  topic_description: fragmentFormat(35, MAX_VALUE_BYTES.topic_description),
  /** Its series is 0, and each value lists all of an end's subscriptions. */
  topic_subscriptions: fragmentFormat(36, MAX_VALUE_BYTES.topic_subscriptions),
};

export type TopicBodies = field.Values<typeof TOPIC_FORMATS>;
export type TopicRecord = RecordOf<TopicBodies>;

export const SUBSCRIPTIONS = field.list(
  field.struct({
    id: field.varint,
    description: field.varint,
    minIntervalMs: field.varint,
    weight: field.fixedPoint(field.varint, 100),
  }),
);

export type Subscription = ReturnType<typeof SUBSCRIPTIONS.read>[number];

function fragmentFormat(code: number, maxValueBytes: number): Format<TopicFragment> {
  const fragments = format(code, "topic", FRAGMENT);
  return {
    ...fragments,
    ackEliciting: true,
    read(reader) {
      const fragment = fragments.read(reader, 0);
      const { payloadBytes, offset, bytes } = fragment;
      const end = offset + bytes.length;
      if (payloadBytes > 1 + maxValueBytes || end > payloadBytes) malformed("a fragment lies outside its value");
      return bytes.length >= (end < payloadBytes ? MIN_FRAGMENT_BYTES : 1) ? fragment : malformed("a short fragment");
    },
  };
}
