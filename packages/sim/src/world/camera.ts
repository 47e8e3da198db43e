import { type CodecName, createSyncEncoder, type Frame, type Layout, layoutFor } from "@emberlink/media";
import type { Encoded, EncodeSpec, FrameHeader } from "@emberlink/protocol";
import { Walkthrough } from "../walkthrough.js";

/** A camera and its encoder, as the simulator needs them. */
export interface Camera {
  readonly fps: number;
  readonly layout: Layout;
  /** Payloads of different frames must differ, since the simulator dates a payload by its bytes. */
  encode(frameIndex: number, order: EncodeSpec): Encoded;
  headerOf?(frameIndex: number): FrameHeader;
}

/** Encodes frames of one shape with a real codec. The encoder may have state, so the camera serves one robot. */
export function codecCamera(codec: CodecName, fps: number, frameAt: (index: number) => Frame): Camera {
  let latest = { index: 0, frame: frameAt(0) };
  const layout = layoutFor(latest.frame, codec, "counts");
  const encode = createSyncEncoder(layout);
  return {
    fps,
    layout,
    encode(index, order) {
      if (latest.index !== index) latest = { index, frame: frameAt(index) };
      return encode(latest.frame.data, order);
    },
  };
}

export function walkthroughCamera(seed: number = 1): Camera {
  const walkthrough = new Walkthrough(seed);
  return codecCamera("raw", Walkthrough.FPS, (index) => walkthrough.frameAt(index));
}

/** A model of a compressing codec that fills every budget and takes no time. It can fill any link up to 25 Mbps. */
export function greedyCamera(fps: number = 10): Camera {
  return {
    fps,
    layout: { ...layoutFor({ width: 1920, height: 1024, pixelFormat: "gray" }, "webp", "counts"), cellHeight: 4 },
    encode(index, order) {
      if (!("strips" in order)) throw new Error("this camera makes only strips");
      const payloads = order.strips.map(({ budgetBytes }) => new Uint8Array(budgetBytes));
      for (const { buffer } of payloads) new DataView(buffer).setUint32(0, index);
      return { payloads };
    },
  };
}
