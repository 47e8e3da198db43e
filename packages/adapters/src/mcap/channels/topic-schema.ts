import type { TopicDescription } from "@emberlink/link";

/** The schema encoding that Foxglove's protocol assumes for each message encoding. An MCAP file must state it. */
const USUAL_ENCODINGS: ReadonlyMap<string, string> = new Map([
  ["json", "jsonschema"],
  ["cdr", "ros2msg"],
  ["ros1", "ros1msg"],
  ["protobuf", "protobuf"],
  ["flatbuffer", "flatbuffer"],
]);

/** The schema encoding is empty if it is neither given nor usual. */
export function schemaEncodingOf({ encoding, schemaEncoding }: TopicDescription): string {
  return schemaEncoding || (USUAL_ENCODINGS.get(encoding) ?? "");
}

export function schemaBytesOf(description: TopicDescription): Uint8Array {
  const binary = ["protobuf", "flatbuffer"].includes(schemaEncodingOf(description));
  return Buffer.from(description.schema ?? "", binary ? "base64" : "utf8");
}
