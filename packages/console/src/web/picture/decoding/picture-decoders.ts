import { type Decoder, depth, depthTones, ember } from "@emberlink/media/browser";
import { codedFormat, type PictureMessage } from "../../../server/pictures/picture-message.js";
import { yuvToRgba } from "./yuv-to-rgba.js";

/** A gray picture stays as tones, so that the page can change its palette. */
export interface Pixels {
  readonly width: number;
  readonly height: number;
  readonly format: "tones" | "rgba";
  readonly data: Uint8Array<ArrayBuffer>;
}

/** The header dates each part, so the decoder's own dates are not used. */
const UNDATED = { atMs: 0, earliestMs: 0 } as const;

/** Decodes the pictures of each subscription, which must come in order and with none left out. */
export class PictureDecoders {
  readonly #decoders = new Map<number, Decoder>();
  #order = 0;

  /** Frees the decoders of all other subscriptions. */
  keepOnly(ids: readonly number[]): void {
    for (const id of this.#decoders.keys()) if (!ids.includes(id)) this.#decoders.delete(id);
  }

  /** Rejects unless the whole picture decodes, since a part that did not would pass for new. */
  async decode({ header, payloads }: PictureMessage): Promise<Pixels> {
    const { id, width, height, coding } = header;
    const gray = codedFormat(header) === "gray";
    if (coding === "still") return decodeStill(payloads[0] as Uint8Array<ArrayBuffer>, gray);
    const decoder = coding === "key" ? createDecoder(header) : this.#decoders.get(id);
    this.#decoders.delete(id);
    const order = ++this.#order;
    if (!decoder || !payloads.every((payload) => decoder.decodeSlice!({ payload, captured: UNDATED, order })))
      throw new Error("its data does not decode");
    this.#decoders.set(id, decoder);
    const { data } = decoder.composite.snapshot();
    return gray
      ? { width, height, format: "tones", data: header.depth ? depthTones(data) : data.slice() }
      : { width, height, format: "rgba", data: yuvToRgba(width, height, data) };
  }
}

function createDecoder(header: PictureMessage["header"]): Decoder {
  const [codec, name] = header.depth ? ([depth, "depth"] as const) : ([ember, "ember"] as const);
  const shape = {
    width: header.width,
    height: header.height,
    pixelFormat: header.depth ? "gray16le" : codedFormat(header),
  } as const;
  return codec.createDecoder({ ...shape, codec: name, thermalUnits: "counts", ...codec.cellSize(shape) });
}

async function decodeStill(file: Uint8Array<ArrayBuffer>, gray: boolean): Promise<Pixels> {
  const bitmap = await createImageBitmap(new Blob([file]));
  const { width, height } = bitmap;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })!;
  context.drawImage(bitmap, 0, 0);
  bitmap.close();
  const rgba = new Uint8Array(context.getImageData(0, 0, width, height).data.buffer);
  if (!gray) return { width, height, format: "rgba", data: rgba };
  const tones = new Uint8Array(width * height);
  for (let i = 0; i < tones.length; i++) tones[i] = rgba[4 * i]!;
  return { width, height, format: "tones", data: tones };
}
