// Turns what the link offers into what one frame should take.

import { PARITY_EXTRA_BYTES } from "./packet.js";
import { parityRatio } from "./parity-plan.js";
import { T } from "./tune.js";

/** What the link offers a frame. */
export interface Allowance {
  /** In all, on the wire. */
  readonly wireBytes: number;
  readonly maxPayloadBytes: number;
  /** What a datagram takes on the wire besides its payload. */
  readonly overheadBytes: number;
  /** The rate at which the frame will leave, or `undefined` if the time that it takes does not matter. */
  readonly lineBytesPerMs: number | undefined;
  /** From 0 to 1. */
  readonly loss: number;
}

export interface Budget {
  /** Of all the strips' payloads. */
  readonly targetBytes: number;
  readonly maxStripBytes: number;
  /** More strips than this are worth another try. */
  readonly maxStrips: number;
  /** Parity packets for each strip. */
  readonly parityRatio: number;
}

/**
 * A frame's airtime is part of its age, and each further decibel takes more of it while showing less. So a coarse picture
 * may take this long, and the time halves with each so many quantisers finer, down to a least.
 */
const AIRTIME = { coarseMs: 80, coarseness: 32, halving: 10, leastMs: 18 } as const;
/** A datagram that would be less full than this is not worth its headers and its chance of being lost. */
const MIN_FILL = 0.3;
/** With up to this many strips, one more matters. */
const FEW_STRIPS = 3;
/** Leaves room to miss a size without spilling. */
const SPILL_MARGIN = 0.94;

/** `coarseness` is the last frame's. */
export function budgetFor(allowance: Allowance, coarseness: number): Budget {
  const { maxPayloadBytes, overheadBytes, lineBytesPerMs = Number.POSITIVE_INFINITY, loss } = allowance;
  const airtimeMs = Math.max(
    AIRTIME.leastMs,
    T("air", AIRTIME.coarseMs) * 2 ** ((coarseness - AIRTIME.coarseness) / AIRTIME.halving),
  );
  const fullBytes = maxPayloadBytes + overheadBytes;
  const wireBytes = Math.min(allowance.wireBytes, Math.max(fullBytes / 2, airtimeMs * lineBytesPerMs));
  const datagrams = Math.max(1, Math.ceil(wireBytes / fullBytes - MIN_FILL));
  const ratio = parityRatio(datagrams, loss);
  const strips = Math.round(datagrams / (1 + ratio));
  const roomBytes = maxPayloadBytes - (ratio > 0 ? PARITY_EXTRA_BYTES : 0);
  const stripBytes = wireBytes / datagrams - overheadBytes;
  const few = strips <= FEW_STRIPS;
  return {
    targetBytes: strips * Math.min(stripBytes, few ? SPILL_MARGIN * roomBytes : roomBytes),
    // Parity is as long as the longest strip, so then they should be alike.
    maxStripBytes: ratio > 0 ? Math.min(roomBytes, Math.ceil(stripBytes / SPILL_MARGIN)) : roomBytes,
    maxStrips: few ? strips : Number.POSITIVE_INFINITY,
    parityRatio: ratio,
  };
}
