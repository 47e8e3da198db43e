import { deflateRaw, deflateRawSync, inflateRaw } from "node:zlib";
import type { Compression } from "@emberlink/protocol";

/** Each chunk of output takes a turn of the event loop. */
const CHUNK_BYTES = 64 * 1024;
/** A value of up to this size is deflated at once and with small tables, since setting up would cost more than the work. */
const SMALL = { bytes: 4096, options: { windowBits: 12, memLevel: 5, chunkSize: 4096 } } as const;

/** A large value goes to Node's thread pool, so that it never holds up the link. `wake` is called after each such job. */
export function zlibCompression(wake: () => void): Compression {
  const then =
    (done: (result: Uint8Array | undefined) => void) =>
    (error: Error | null, result: Uint8Array): void => {
      done(error ? undefined : result);
      wake();
    };
  return {
    deflate(data, done) {
      if (data.length <= SMALL.bytes) done(deflateRawSync(data, SMALL.options));
      else deflateRaw(data, { chunkSize: CHUNK_BYTES }, then(done));
    },
    inflate: (bytes, maxOutputLength, done) =>
      inflateRaw(bytes, { chunkSize: CHUNK_BYTES, maxOutputLength }, then(done)),
  };
}
