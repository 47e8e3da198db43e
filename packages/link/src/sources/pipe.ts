import { type OnReadOpts, Socket, type SocketConstructorOpts } from "node:net";
import type { Readable } from "node:stream";
import type { FrameShape } from "@emberlink/codec";
import { EmberlinkError } from "@emberlink/protocol";
import { drain } from "./drain.js";
import { PipeParser } from "./pipe-parser.js";
import { lengthMisfit } from "./raw-shape.js";
import type { Source } from "./source.js";

const READ_BYTES = 64 * 1024;

/** Raw frames from another program, which sets their pace. The source ends with the pipe. */
export function pipeSource(name: string, open: () => Readable, shape: FrameShape): Source {
  return {
    runsOnce: true,
    async run(sink, signal) {
      const parser = new PipeParser(name, shape, (message) => sink.warn(message));
      let totalBytes = 0;
      const inspect = (chunk: Uint8Array): void => {
        totalBytes += chunk.length;
      };
      await drain({ name, stream: open(), parser, inspect }, sink, signal);

      if (signal.aborted) return;
      if (parser.midFrame) throw lengthMisfit(name, totalBytes, shape);
      if (totalBytes === 0) {
        throw new EmberlinkError(
          "source_failed",
          `No frame came before ${name} ended. Check the program that writes it.`,
        );
      }
    },
  };
}

/** Reads a pipe or socket into one buffer, so each chunk lasts only for its event. At 1080p it saves a third. */
export function openPipe(fd: number): Readable {
  const buffer = new Uint8Array(READ_BYTES);
  const callback = (bytes: number): boolean => socket.emit("data", buffer.subarray(0, bytes));
  const settings: SocketConstructorOpts & { onread: OnReadOpts } = {
    fd,
    readable: true,
    writable: false,
    onread: { buffer, callback },
  };
  const socket = new Socket(settings);
  return socket;
}
