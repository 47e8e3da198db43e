import type { FrameHeader, Moment } from "@emberlink/protocol";
import type { Slice } from "../codec/codec.js";
import type { Layout } from "../codec/layout.js";
import type { Band } from "../codec/picture-ages.js";
import { depth } from "../depth/codec.js";
import { ember } from "../ember/codec.js";
import { frameBytes } from "../frame/frame.js";
import { AnnounceTimer } from "../stream/announce-timer.js";
import type { Service } from "./service.js";

/** The services of a thread take turns of about this length, so a stream with a backlog does not hold up the others. */
const TURN_MS = 2;

export type DecoderRequest =
  | { readonly type: "slices"; readonly slices: readonly Slice[] }
  | { readonly type: "forget" }
  /** The client has the newest picture, and will not read the one before it again. */
  | { readonly type: "taken" };

export interface DecodedPicture {
  /** It is in shared memory, and does not change until the next picture has been taken. */
  readonly data: Uint8Array;
  readonly oldest: Moment | undefined;
  readonly bands: Band[];
  readonly newest: Moment | undefined;
  readonly header: FrameHeader | undefined;
}

export interface SliceOutcome {
  readonly decoded: boolean;
  readonly endsFrame: boolean;
}

export interface DecoderReply {
  /** Each slice gets one, in order. That of a frame's end comes with its picture, so a delivered frame can be read. */
  readonly outcomes: readonly SliceOutcome[];
  readonly picture?: DecodedPicture;
}

export const serveDecoder: Service<Layout, DecoderRequest, DecoderReply> = (layout, { reply, guard }) => {
  const decoder = (layout.codec === "depth" ? depth : ember).createDecoder(layout);
  const { composite } = decoder;
  // Buffers that were transferred instead would each count towards a full garbage collection on the client's thread.
  const buffers = [0, 1].map(() => new Uint8Array(new SharedArrayBuffer(frameBytes(layout))));
  const outcomes: SliceOutcome[] = [];
  let frameAwaitsPicture = false;
  /** The state of the last picture. It is overdue if the next could not be sent because it has not been taken. */
  let state: "taken" | "sent" | "overdue" = "taken";

  const announce = (): void => {
    state = state === "taken" ? "sent" : "overdue";
    if (state === "overdue") return;
    const { data } = composite.snapshot(buffers.reverse()[0]!);
    const { ages } = composite;
    const picture = { data, oldest: ages.oldest(), newest: ages.newest(), bands: ages.bands(), header: ages.header() };
    frameAwaitsPicture = false;
    reply({ outcomes: outcomes.splice(0), picture });
  };
  const timer = new AnnounceTimer(layout, () => performance.now(), guard(announce));

  const decode = (slice: Slice): void => {
    const updates = decoder.decodeSlice!(slice);
    outcomes.push({ decoded: updates !== undefined, endsFrame: updates?.some((each) => each.endsFrame) ?? false });
    for (const { endsFrame } of updates?.filter(({ cells }) => cells.length > 0) ?? []) {
      timer.noteChange(endsFrame);
      frameAwaitsPicture ||= endsFrame;
    }
  };

  /** The client's limit on waiting slices bounds it. */
  const queue: (Slice | "forget")[] = [];
  const work = guard(() => {
    for (const untilMs = performance.now() + TURN_MS; queue[0] && performance.now() < untilMs; ) {
      const next = queue.shift()!;
      if (next === "forget") decoder.forgetReferences!();
      else decode(next);
    }
    if (queue.length > 0) setImmediate(work);
    if (!frameAwaitsPicture && outcomes.length > 0) reply({ outcomes: outcomes.splice(0) });
  });

  return (request) => {
    if (request.type === "taken") {
      const wasOverdue = state === "overdue";
      state = "taken";
      if (wasOverdue) announce();
      return;
    }
    if (queue.length === 0) setImmediate(work);
    queue.push(...(request.type === "slices" ? request.slices : [request.type]));
  };
};
