import type { Frame, FrameShape, PixelFormat } from "@emberlink/codec";
import { EmberlinkError } from "@emberlink/protocol";
import { FrameAssembler, type FrameParser } from "../frame-assembler.js";
import { adviseScaling, requireUnscaled, requireWithinLimit } from "../options.js";

const LINE_FEED = 0x0a;
const MAX_LINE_BYTES = 256;

const FORMAT_BY_TAG: ReadonlyMap<string, PixelFormat> = new Map([
  ["420", "yuv420p"],
  ["420jpeg", "yuv420p"],
  ["420mpeg2", "yuv420p"],
  ["420paldv", "yuv420p"],
  ["mono", "gray"],
  ["mono16", "gray16le"],
]);

export interface Y4mHeader {
  readonly shape: FrameShape;
  /** Absent if the stream does not know its rate. */
  readonly fps: number | undefined;
  readonly fullRange: boolean;
}

/** Parses YUV4MPEG2: a line that describes the stream, then for each frame a line and its raw bytes. */
export class Y4mParser implements FrameParser {
  readonly #name: string;
  #header: Y4mHeader | undefined;
  #assembler: FrameAssembler | undefined;
  #line = "";
  #inPixels = false;

  constructor(name: string) {
    this.#name = name;
  }

  /** Known by the time of the first frame. */
  get header(): Y4mHeader | undefined {
    return this.#header;
  }

  get midFrame(): boolean {
    return this.#inPixels || this.#line !== "";
  }

  *push(chunk: Uint8Array): Generator<Frame> {
    for (let offset = 0; offset < chunk.length; ) {
      if (!this.#inPixels) {
        this.#readLineByte(chunk[offset++]!);
        continue;
      }
      const pixels = chunk.subarray(offset, offset + this.#assembler!.missingBytes);
      offset += pixels.length;
      for (const frame of this.#assembler!.push(pixels)) {
        this.#inPixels = false;
        if (this.#header!.fullRange && frame.pixelFormat === "yuv420p") limitRange(frame);
        yield frame;
      }
    }
  }

  #readLineByte(byte: number): void {
    if (byte !== LINE_FEED) {
      this.#line += String.fromCharCode(byte);
      if (this.#line.length > MAX_LINE_BYTES) throw this.#malformed();
      return;
    }
    const [keyword, ...fields] = this.#line.split(" ");
    this.#line = "";
    if (keyword !== (this.#header ? "FRAME" : "YUV4MPEG2")) throw this.#malformed();
    if (this.#header) {
      this.#inPixels = true;
    } else {
      this.#header = this.#parseHeader(fields);
      this.#assembler = new FrameAssembler(this.#header.shape);
    }
  }

  #parseHeader(fields: readonly string[]): Y4mHeader {
    const field = (letter: string): string | undefined => fields.find((text) => text.startsWith(letter))?.slice(1);
    const [width, height] = [Number(field("W")), Number(field("H"))];
    const pixelFormat = FORMAT_BY_TAG.get(field("C") ?? "420");
    if (!pixelFormat || ![width, height].every((side) => Number.isInteger(side) && side > 0)) throw this.#malformed();

    const shape = { width, height, pixelFormat };
    if (pixelFormat === "gray16le") requireUnscaled(this.#name, shape);
    else requireWithinLimit(this.#name, shape, adviseScaling(shape));

    const [frames, seconds] = (field("F") ?? "").split(":");
    const fps = Number(frames) / Number(seconds);
    return {
      shape,
      fps: fps > 0 && Number.isFinite(fps) ? fps : undefined,
      fullRange: fields.includes("XCOLORRANGE=FULL"),
    };
  }

  #malformed(): EmberlinkError {
    return new EmberlinkError(
      "source_failed",
      `What ffmpeg made of ${this.#name} is not the video that was asked for. Check that ffmpeg is 4.2 or later.`,
    );
  }
}

/** ffmpeg's own filter for this would also squeeze gray input, whose values must stay exact. */
function limitRange({ width, height, data }: Frame): void {
  const lumaBytes = width * height;
  for (let at = 0; at < lumaBytes; at++) data[at] = 16.5 + (data[at]! * 219) / 255;
  for (let at = lumaBytes; at < data.length; at++) data[at] = 128.5 + ((data[at]! - 128) * 224) / 255;
}
