import { cardPixels } from "@emberlink/adapters/video-out";
import type { Picture } from "@emberlink/link";
import { convert, type Frame, isStale, letterbox, markStale, resize, type Size, scaleStrips } from "@emberlink/media";
import { duration } from "../web/format.js";
import { colours } from "../web/picture/palettes.js";
import { withCaptions } from "./captions.js";
import type { Shown } from "./stream-view.js";

/** The console's default. A recording does not say which palette the operator chose. */
const THERMAL_COLOURS = colours("Iron");

export interface RenderSettings {
  /** Both sides must be even. */
  readonly size: Size;
  readonly showTime: boolean;
  readonly showAge: boolean;
}

/** Draws what the console showed, as `yuv420p` frames of one size. */
export class FrameRenderer {
  readonly #settings: RenderSettings;
  readonly #startedAtMs: number;
  /** The last frame without its captions. Most frames of a slow camera or an outage repeat it. */
  #last: { readonly picture: Picture | undefined; readonly marks: string; readonly frame: Frame } | undefined;

  constructor(settings: RenderSettings, startedAt: Date) {
    this.#settings = settings;
    this.#startedAtMs = startedAt.getTime();
  }

  /** The frame must not be changed, because it may be returned again. */
  render(shown: Shown): Frame {
    const { showTime, showAge } = this.#settings;
    const { atMs, picture, fault, caution } = shown;
    return withCaptions(picture ? this.#markedPicture(picture, shown) : this.#card(fault), {
      banner: picture && fault?.toUpperCase(),
      topRight: picture && caution?.toUpperCase(),
      bottomLeft: showTime ? timeText(this.#startedAtMs + atMs) : undefined,
      bottomRight: showAge && picture ? ageText(picture, atMs) : undefined,
    });
  }

  #card(fault = ""): Frame {
    const lines = ["NO VIDEO", fault.toUpperCase()];
    return this.#cached(undefined, fault, () => cardPixels({ size: this.#settings.size, lines }));
  }

  #markedPicture(picture: Picture, { atMs, thermal }: Shown): Frame {
    const strips = picture.strips.map((strip) => ({
      ...strip,
      ageMaxMs: strip.ageMaxMs === null ? null : strip.ageMaxMs + atMs - picture.monotonicMs,
    }));
    // A stale strip's label counts whole seconds.
    const marks = strips.map((strip) => isStale(strip) && Math.floor((strip.ageMaxMs ?? 0) / 1000));
    return this.#cached(picture, `${thermal} ${marks}`, () => {
      const { size } = this.#settings;
      const inner = fitted(picture, size);
      const scaled = resize(inColour(picture, thermal), inner);
      return letterbox(markStale(scaled, scaleStrips(strips, inner.height / picture.height)), inner, size);
    });
  }

  #cached(picture: Picture | undefined, marks: string, draw: () => Frame): Frame {
    if (this.#last?.marks !== marks || this.#last.picture !== picture)
      this.#last = { picture, marks, frame: convert(draw(), "yuv420p") };
    return this.#last.frame;
  }
}

/** The largest size of the picture's proportions that fits. */
function fitted({ width, height }: Size, outer: Size): Size {
  const scale = Math.min(outer.width / width, outer.height / height);
  // The pixel that makes an odd size even is not worth resampling for.
  const factor = scale >= 1 && (scale % 1) * Math.max(width, height) < 2 ? Math.floor(scale) : scale;
  return { width: Math.max(1, Math.round(factor * width)), height: Math.max(1, Math.round(factor * height)) };
}

/** Marks are drawn on these 8-bit colours, because on 16-bit values they would change the tones. */
function inColour(picture: Picture, thermal: boolean): Frame {
  if (!thermal) return picture.pixelFormat === "gray16le" ? convert(picture, "rgb24") : picture;
  const { width, height, data: tones } = convert(picture, "gray");
  const data = new Uint8Array(3 * tones.length);
  for (let at = 0; at < data.length; at++) data[at] = THERMAL_COLOURS[4 * tones[(at / 3) | 0]! + (at % 3)]!;
  return { width, height, pixelFormat: "rgb24", data };
}

function timeText(wallMs: number): string {
  return new Date(wallMs).toISOString().replace(/T(.*)\d\dZ$/, " $1 UTC");
}

function ageText({ pictureAgeMs, monotonicMs }: Picture, atMs: number): string {
  return `AGE ${pictureAgeMs === null ? "-" : duration(pictureAgeMs + atMs - monotonicMs).toUpperCase()}`;
}
