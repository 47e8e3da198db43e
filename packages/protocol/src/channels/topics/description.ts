import { EmberlinkError } from "../../error.js";
import { orUndefined } from "../../or-undefined.js";
import { ByteReader, utf8 } from "../../wire/bytes.js";
import { MAX_DESCRIPTION_BYTES, MAX_TOPIC_NAME_BYTES } from "../../wire/constants.js";
import { checkName } from "../../wire/limits.js";

/** How to decode a topic's values. The fields are those of an MCAP channel and its schema. */
export interface TopicDescription {
  /** For example "cdr", "json" or "protobuf". */
  readonly encoding: string;
  readonly schemaName?: string | undefined;
  readonly schemaEncoding?: string | undefined;
  /** It is text, or base64 if `schemaEncoding` is "protobuf" or "flatbuffer". */
  readonly schema?: string | undefined;
  readonly metadata?: Readonly<Record<string, string>> | undefined;
}

export interface TopicInfo extends TopicDescription {
  readonly topic: string;
}

type Given = { readonly [Key in keyof TopicDescription]?: TopicDescription[Key] | undefined };

const TEXT_FIELDS = ["encoding", "schemaName", "schemaEncoding", "schema"] as const;

export function checkTopicName(topic: string): void {
  checkName(topic, "a topic", "name", MAX_TOPIC_NAME_BYTES);
}

/**
 * Returns `known` itself if `given` changes nothing in it. A field that is left out keeps its value, unless the type of
 * the values changes. Throws an `EmberlinkError` if the result is refused.
 */
export function describeTopic(topic: string, given: Given, known?: TopicInfo): TopicInfo {
  const kept = known && sameType(known, given) ? known : undefined;
  const stated = [...TEXT_FIELDS, "metadata" as const].filter((key) => (given[key] ?? undefined) !== undefined);
  const changes = Object.fromEntries(stated.map((key) => [key, given[key]]));
  const info = { topic, encoding: known?.encoding, ...kept, ...changes } as TopicInfo;
  if (kept && sameDescription(kept, info)) return kept;
  check(info);
  return info.metadata ? { ...info, metadata: { ...info.metadata } } : info;
}

/** Returns whether a value of the known type is also one of the given type. */
export function sameType(known: TopicDescription, given: Given): boolean {
  return (["encoding", "schemaName"] as const).every((key) => !known[key] || !given[key] || known[key] === given[key]);
}

export function sameDescription(a: TopicDescription, b: TopicDescription): boolean {
  return TEXT_FIELDS.every((key) => a[key] === b[key]) && JSON.stringify(a.metadata) === JSON.stringify(b.metadata);
}

export function writeDescription(info: TopicInfo): Uint8Array {
  return utf8(JSON.stringify(info));
}

/** Returns `undefined` for anything that `describeTopic` would refuse. */
export function readDescription(bytes: Uint8Array): TopicInfo | undefined {
  return orUndefined(() => {
    const given = JSON.parse(new ByteReader(bytes).text()) as TopicInfo;
    return describeTopic(given.topic, given);
  });
}

function check(info: TopicInfo): void {
  const { topic, encoding, metadata = {} } = info;
  checkTopicName(topic);
  const refuse = (fault: string): never => {
    throw new EmberlinkError("bad_input", `the topic ${JSON.stringify(topic)} needs ${fault}`);
  };
  if (!encoding) refuse(`an "encoding", such as "cdr", "json" or "protobuf"`);
  for (const key of TEXT_FIELDS) if (typeof (info[key] ?? "") !== "string") refuse(`a string as "${key}"`);
  const isObject = Object.prototype.toString.call(metadata) === "[object Object]";
  if (!isObject || Object.values(metadata).some((value) => typeof value !== "string"))
    refuse(`an object of strings as "metadata"`);
  const bytes = writeDescription(info).length;
  if (bytes <= MAX_DESCRIPTION_BYTES) return;
  const has = `has ${bytes.toLocaleString("en")} bytes of JSON`;
  throw new EmberlinkError("too_large", `the description of ${JSON.stringify(topic)} ${has}; the limit is 256 KiB`);
}
