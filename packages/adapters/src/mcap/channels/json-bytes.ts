/** Throws a `RangeError` for JSON that is nested too deeply to write. */
export function jsonBytes(content: object): Uint8Array {
  return Buffer.from(JSON.stringify(content));
}
