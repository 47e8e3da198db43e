// Where MCAP's records have their fields, counted from the opcode.

/** An opcode and a length. */
export const RECORD_HEAD_BYTES = 9;
/** These hold for an uncompressed chunk. */
export const IN_CHUNK = {
  startTime: 9,
  endTime: 17,
  size: 25,
  crc: 33,
  compression: 37,
  length: 41,
  messages: 49,
} as const;
export const IN_MESSAGE = { channel: 9, sequence: 11, logTime: 15, publishTime: 23, data: 31 } as const;
