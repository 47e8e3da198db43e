import { availableParallelism } from "node:os";
import type { Picture } from "@emberlink/link";
import { loadSharp } from "@emberlink/media";
import type { Prepared } from "./prepare.js";
import { PrepareThread } from "./prepare-thread.js";
import { type CodedShape, ViewerEncoder } from "./viewer-encoder.js";

/** Bounds the encoders' memory: 8 for 1080p, or 18 for 720p. A smaller picture counts as `least`. */
const ENCODER_PIXELS = { total: 2 ** 24, least: 2 ** 18 } as const;
/** Those who only watch leave this much, which is two pictures of 1080p, for those who may drive. */
const DRIVERS_PIXELS = 2 ** 22;
/** A tile enlarges a picture that is narrower than `belowWidth`, and with it any fault. */
const STILL_QUALITY = { usual: 55, small: 90, belowWidth: 200 } as const;

/** Codes pictures for all viewers, in bounded memory and CPU. It does the work that they can share only once. */
export class PictureCoder {
  readonly #thread = new PrepareThread();
  readonly #tones = new WeakMap<Picture, Promise<Prepared>>();
  readonly #stills = new WeakMap<Picture, Promise<Uint8Array>>();
  /** Each viewer has at most one job for each of its subscriptions. */
  readonly #waiting = { drivers: [] as (() => void)[], watchers: [] as (() => void)[] };
  /** Half of the cores are left for the link, so more viewers cost one another frames. */
  #freeTurns = Math.ceil(availableParallelism() / 2);
  #freePixels: number = ENCODER_PIXELS.total;

  /**
   * Runs jobs in the order in which they come, but last for those who only watch. The methods that return a promise are
   * for use within one.
   */
  async inTurn(job: () => Promise<void>, watchOnly = false): Promise<void> {
    if (this.#freeTurns > 0) this.#freeTurns -= 1;
    else await new Promise<void>((resolve) => this.#waiting[watchOnly ? "watchers" : "drivers"].push(resolve));
    try {
      await job();
    } finally {
      const next = this.#waiting.drivers.shift() ?? this.#waiting.watchers.shift();
      if (next) next();
      else this.#freeTurns += 1;
    }
  }

  /** Returns `undefined` if other viewers have all the encoders that there is room for. */
  openEncoder(shape: CodedShape, watchOnly = false): ViewerEncoder | undefined {
    const pixels = Math.max(ENCODER_PIXELS.least, shape.width * shape.height);
    if (pixels > this.#freePixels - (watchOnly ? DRIVERS_PIXELS : 0)) return undefined;
    this.#freePixels -= pixels;
    return new ViewerEncoder(shape, () => {
      this.#freePixels += pixels;
    });
  }

  /** Returns the pixels to encode at full size, with the readings of a 16-bit picture, or of an 8-bit one that is `measured`. */
  async prepare(picture: Picture, measured: boolean): Promise<Prepared> {
    const thermal =
      (picture.pixelFormat === "gray16le" && !picture.depth) || (measured && picture.pixelFormat === "gray");
    return thermal ? cached(this.#tones, picture, () => this.#thread.run("tones", picture)) : { frame: picture };
  }

  /** Returns a small JPEG file. Depth gets a PNG, in which no tone appears between two surfaces. */
  still(picture: Picture): Promise<Uint8Array> {
    return cached(this.#stills, picture, async () => {
      const { width, height, pixelFormat, data } = (await this.#thread.run("still", picture)).frame;
      const sharp = await loadSharp();
      const image = sharp(data, { raw: { width, height, channels: pixelFormat === "gray" ? 1 : 3 } });
      image.toColourspace(pixelFormat === "gray" ? "b-w" : "srgb");
      const quality = width < STILL_QUALITY.belowWidth ? STILL_QUALITY.small : STILL_QUALITY.usual;
      return (picture.depth ? image.png() : image.jpeg({ quality })).toBuffer();
    });
  }

  /** Call once no job is left. */
  close(): Promise<void> {
    return this.#thread.close();
  }
}

function cached<Value>(cache: WeakMap<Picture, Value>, picture: Picture, make: () => Value): Value {
  if (!cache.has(picture)) cache.set(picture, make());
  return cache.get(picture)!;
}
