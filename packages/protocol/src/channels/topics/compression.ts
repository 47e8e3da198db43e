type Done = (result: Uint8Array | undefined) => void;

/**
 * Raw DEFLATE (RFC 1951), which the driver provides. Each method calls `done` once, at once or later, and the driver
 * then polls the endpoint.
 */
export interface Compression {
  /** The result is `undefined` if it fails. */
  deflate(data: Uint8Array, done: Done): void;
  /** The result is `undefined` if the bytes are not DEFLATE, or hold more than `maxBytes`. */
  inflate(bytes: Uint8Array, maxBytes: number, done: Done): void;
}

/** For an endpoint that has no use for topics. */
export const NO_COMPRESSION: Compression = {
  deflate: (_data, done) => done(undefined),
  inflate: (_bytes, _maxBytes, done) => done(undefined),
};
