// A picture as a binary message. The page compiles this file too, so it uses nothing of Node.
//
// A message is a list of parts, each after its length in four bytes, little-endian. The first is the header as JSON,
// and the rest are the payloads.

const LENGTH_BYTES = 4;

/** An age and its upper bound at `shownAtMs`, or `null` for what has not arrived. */
export type Ages = readonly [ageMs: number, ageMaxMs: number] | null;

/** A pixel's value at the receiver. */
export interface Spot {
  readonly x: number;
  readonly y: number;
  readonly value: number;
}

export interface Readings {
  readonly hottest: Spot;
  /** From the coldest up. Tones are not spread evenly over values, so the scale is labelled from the picture itself. */
  readonly marks: readonly (readonly [tone: number, value: number])[];
}

/** It goes with every picture, so its lists are tuples. Sizes and formats are those of the receiver's picture. */
export interface PictureHeader {
  /** The subscription's. */
  readonly id: number;
  readonly epoch: number;
  /** When the backend passed it on, which may be after the time of the last update. */
  readonly shownAtMs: number;
  readonly width: number;
  readonly height: number;
  readonly pixelFormat: "gray" | "gray16le" | "rgb24" | "yuv420p";
  readonly thermalUnits: "counts" | "centikelvin";
  /** Set if the values are millimetres. The depth codec then takes the place of ember, and a still is a PNG of tones. */
  readonly depth?: true | undefined;
  /**
   * "key" is ember for a new decoder, and "delta" is ember that needs every picture since. "still" is one JPEG file,
   * which may be smaller than the picture.
   */
  readonly coding: "key" | "delta" | "still";
  /** Of the oldest part. */
  readonly ages: Ages;
  /** From top to bottom. */
  readonly strips: readonly (readonly [height: number, ages: Ages])[];
  /** Coding changes pixels, so all that the page shows as a number is measured before it. */
  readonly readings?: Readings | undefined;
  /** The pixel that the viewer points at. Its value is `null` if it has not arrived. */
  readonly pointer?: (Omit<Spot, "value"> & { readonly value: number | null }) | undefined;
}

export interface PictureMessage {
  readonly header: PictureHeader;
  readonly payloads: readonly Uint8Array[];
}

/** The format in which pixels reach the page. For `gray16le` they are its 8-bit tones. */
export function codedFormat({ pixelFormat }: Pick<PictureHeader, "pixelFormat">): "gray" | "yuv420p" {
  return pixelFormat === "gray" || pixelFormat === "gray16le" ? "gray" : "yuv420p";
}

export function writePicture({ header, payloads }: PictureMessage): Uint8Array {
  const parts = [new TextEncoder().encode(JSON.stringify(header)), ...payloads];
  const bytes = new Uint8Array(parts.reduce((sum, { length }) => sum + LENGTH_BYTES + length, 0));
  const view = new DataView(bytes.buffer);
  let at = 0;
  for (const part of parts) {
    view.setUint32(at, part.length, true);
    bytes.set(part, at + LENGTH_BYTES);
    at += LENGTH_BYTES + part.length;
  }
  return bytes;
}

/** Throws if the bytes are not a list of parts that starts with JSON. The payloads share them. */
export function readPicture(bytes: Uint8Array): PictureMessage {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const parts: Uint8Array[] = [];
  for (let at = 0; at < bytes.length; ) {
    const start = at + LENGTH_BYTES;
    at = start + view.getUint32(at, true);
    if (at > bytes.length) throw new RangeError("a picture's message is cut short");
    parts.push(bytes.subarray(start, at));
  }
  return { header: JSON.parse(new TextDecoder().decode(parts[0])), payloads: parts.slice(1) };
}
