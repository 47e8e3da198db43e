import type { ShapeSettings } from "@emberlink/config";
import type { Picture, Receiver } from "@emberlink/link";
import {
  convert,
  type Frame,
  type FrameShape,
  letterbox,
  markStale,
  type Size,
  sameShape,
  scaleStrips,
} from "@emberlink/media";
import { type Feed, feedOutput, writeThrough } from "../destination.js";
import { ageingPictures } from "./ageing-pictures.js";
import { FramePipe } from "./frame-pipe.js";

export interface FrameOutputSettings extends ShapeSettings {
  /** Marks stale strips for the eye, and goes on writing the picture as it ages. */
  readonly markStale?: boolean | undefined;
}

/**
 * Writes the whole picture, raw, each time that it changes. Raw frames have no framing, so the size and format of the
 * first hold for all, and `onShape` is called with them.
 */
export function writeFrames(
  receiver: Pick<Receiver, "pictures">,
  path: string,
  wanted: FrameOutputSettings,
  onShape: (shape: FrameShape, source: FrameShape) => void,
  signal: AbortSignal,
): Promise<void> {
  let shape: FrameShape | undefined;
  let source: FrameShape | undefined;
  /** The size of a picture that fills the output: the first, until one has the output's own proportions. */
  let filling: Size | undefined;
  /** The part of the output that the picture takes. */
  let inner: Size;

  const render = (picture: Picture): Frame => {
    const { width, height, pixelFormat } = picture;
    shape ??= { ...(wanted.size ?? { width, height }), pixelFormat: wanted.pixelFormat ?? pixelFormat };
    if (!source || !sameShape(source, picture)) {
      source = { width, height, pixelFormat };
      onShape(shape, source);
    }
    if (!filling || width * shape.height === height * shape.width) filling = { width, height };
    // A source that changes its proportions gets black bars, so that a square stays as it was.
    const [across, down] = [width / filling.width, height / filling.height];
    const share = (part: number, whole: number): number =>
      Math.max(1, Math.round((whole * part) / Math.max(across, down)));
    inner = { width: share(across, shape.width), height: share(down, shape.height) };
    return letterbox(convert(picture, shape.pixelFormat), inner, shape);
  };

  async function* framesOf(pictures: AsyncIterableIterator<Picture>): AsyncGenerator<Uint8Array, void> {
    if (!wanted.markStale) {
      for await (const picture of pictures) yield render(picture).data;
      return;
    }
    let shown: { readonly picture: Picture; readonly frame: Frame } | undefined;
    for await (const { picture, strips } of ageingPictures(pictures)) {
      if (shown?.picture !== picture) shown = { picture, frame: render(picture) };
      const [scale, bar] = [inner.height / picture.height, (shown.frame.height - inner.height) >> 1];
      yield markStale({ ...shown.frame, depth: picture.depth }, scaleStrips(strips, scale, bar)).data;
    }
  }

  const feed: Feed = async (stream, pipe) => {
    const ended = new AbortController();
    const framePipe = pipe && new FramePipe(pipe, (error) => ended.abort(error));
    try {
      for await (const frame of framesOf(receiver.pictures({ signal: ended.signal, reuse: pipe !== undefined }))) {
        if (framePipe) framePipe.offer(frame);
        else await writeThrough(stream, frame);
      }
      await framePipe?.drain();
      ended.signal.throwIfAborted();
    } finally {
      framePipe?.stop();
      ended.abort();
    }
  };
  return feedOutput(path, feed, signal);
}
