/** IPv4 and TCP, with timestamps. */
export const HEADER_BYTES = 52;
export const MAX_SEGMENT_BYTES = 1448;

/** Only the number of bytes is modelled, not their content. */
export interface Segment {
  /** Its place in the stream, which a retransmission keeps. */
  readonly number: number;
  readonly bytes: number;
  /** Rises with each transmission. With `sentAtMs` it stands for the timestamp option. */
  readonly serial: number;
  readonly sentAtMs: number;
}

export interface Ack {
  /** Every segment before this one has arrived. */
  readonly next: number;
  /** So have these later ones. */
  readonly selective: ReadonlySet<number>;
  /** The transmission that it answers. */
  readonly echo: Segment;
}
