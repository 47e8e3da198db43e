// A decoded stream's format and ages, in the shapes that users see.

import { ageOf, type Moment } from "@emberlink/protocol";
import type { ShownComposite } from "../codec/codec.js";
import type { CodecName } from "../codecs.js";
import type { FrameShape, ThermalUnits } from "../frame/frame.js";

/** Rows of the picture and their ages, which are `null` until the rows have arrived. */
export interface StripAge {
  readonly top: number;
  readonly height: number;
  readonly ageMs: number | null;
  readonly ageMaxMs: number | null;
}

export interface PictureAge {
  /** The age of the oldest part. It is `null` until every part has arrived. */
  readonly pictureAgeMs: number | null;
  readonly pictureAgeMaxMs: number | null;
  readonly strips: readonly StripAge[];
}

export interface PictureFormat extends FrameShape {
  readonly codec: CodecName;
  readonly thermalUnits: ThermalUnits;
}

export interface PictureStatus extends PictureAge {
  readonly picture: PictureFormat | null;
}

export function pictureStatus(composite: ShownComposite | undefined, nowMs: number): PictureStatus {
  if (!composite) return { picture: null, pictureAgeMs: null, pictureAgeMaxMs: null, strips: [] };
  const age = (captured: Moment | undefined): Pick<StripAge, "ageMs" | "ageMaxMs"> =>
    captured ? ageOf(captured, nowMs) : { ageMs: null, ageMaxMs: null };
  const { width, height, pixelFormat, codec, thermalUnits } = composite.layout;
  const whole = age(composite.ages.oldest());
  return {
    picture: { width, height, pixelFormat, codec, thermalUnits },
    pictureAgeMs: whole.ageMs,
    pictureAgeMaxMs: whole.ageMaxMs,
    strips: composite.ages.bands().map(({ top, height, captured }) => ({ top, height, ...age(captured) })),
  };
}
