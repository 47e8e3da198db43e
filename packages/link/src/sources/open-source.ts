import { accessSync, constants, fstatSync, realpathSync, statSync } from "node:fs";
import { basename } from "node:path";
import { isatty } from "node:tty";
import { fileURLToPath } from "node:url";
import { EmberlinkError } from "@emberlink/protocol";
import { type Address, parseAddress, withoutPassword } from "./ffmpeg/address.js";
import { cameraSource } from "./ffmpeg/camera.js";
import { planJob } from "./ffmpeg/command.js";
import { isAwaitedDevice } from "./ffmpeg/device.js";
import { recordingSource } from "./ffmpeg/recording.js";
import { fifoSource } from "./fifo.js";
import { imagesIn, isImageName, slideshowSource } from "./images/slideshow.js";
import { requireWithinLimit, type SourceOptions } from "./options.js";
import { openPipe, pipeSource } from "./pipe.js";
import { rawFileSource } from "./raw-file.js";
import { rawShape, shapeInName } from "./raw-shape.js";
import type { Source } from "./source.js";
import { requireRowsLeft, withoutTelemetryRows } from "./telemetry-rows.js";
import { reading } from "./unreadable.js";

export type { SourceOptions } from "./options.js";

const STDIN = 0;
const VIDEO_NAME = /\.(mp4|m4v|mov|mkv|webm|avi|flv|wmv|ogv|3gp|mpe?g|m?ts|m2ts|h26[45]|hevc|mjpe?g|gif|y4m|nut)$/i;
/** Endings that on a web server mean a recording. Cameras use others, such as .mjpg and .ts, for live streams. */
const DOWNLOAD_URL = /^https?:\/\/[^?#]*\.(mp4|m4v|mov|mkv|webm|avi)([?#]|$)/i;

/**
 * Chooses the source for `-` (standard input), a path or a URL. Whatever can be seen to be wrong without reading a
 * frame is thrown here, as an `EmberlinkError`. Nothing stays open or running until `run` is called.
 */
export function openSource(location: string, options: SourceOptions = {}): Source {
  const { size, telemetryRows = 0 } = options;
  if (size) {
    requireWithinLimit("--size", size, "Give a smaller one.");
    requireRowsLeft(size, telemetryRows);
  }
  const source = openLocation(location, options);
  return telemetryRows > 0 ? withoutTelemetryRows(source, telemetryRows) : source;
}

function openLocation(location: string, options: SourceOptions): Source {
  if (location === "-" || location === "/dev/stdin") return openStandardInput(options);
  const address = parseAddress(location);
  if (!address) return openPath(location, options);
  if (address.scheme !== "file") return openAddress(address, options);
  const path = reading(withoutPassword(address.url), () => fileURLToPath(address.url));
  return openPath(path, options);
}

function openStandardInput(options: SourceOptions): Source {
  const name = "standard input";
  if (isatty(STDIN)) {
    throw new EmberlinkError(
      "bad_option",
      "--source - reads raw frames from standard input, which is a terminal. Pipe frames in, or name a file.",
    );
  }
  const shape = rawShape(name, options);
  const stats = reading(name, () => fstatSync(STDIN));
  if (stats.isFile()) return rawFileSource({ name, file: STDIN, lengthBytes: stats.size }, shape, options);
  return pipeSource(name, () => (stats.isFIFO() || stats.isSocket() ? openPipe(STDIN) : process.stdin), shape);
}

function openAddress(address: Address, options: SourceOptions): Source {
  if (/\p{Cc}/u.test(address.url))
    throw new EmberlinkError(
      "bad_option",
      `The URL of ${address.name} holds a line break or another control character.`,
    );
  if (DOWNLOAD_URL.test(address.url)) return recordingSource(planJob({ kind: "download", address }, options));
  return cameraSource(planJob({ kind: "stream", address }, options));
}

function openPath(path: string, options: SourceOptions): Source {
  if (isAwaitedDevice(path)) return cameraSource(planJob({ kind: "device", path }, options));
  const stats = reading(withoutPassword(path), () => {
    accessSync(path, constants.R_OK);
    return statSync(path);
  });
  const fileName = basename(path);
  if (stats.isDirectory()) return slideshowSource(imagesIn(path), options);
  if (stats.isFIFO()) return fifoSource(path, rawShape(path, options, fileName));
  if (stats.isCharacterDevice() && realpathSync(path).startsWith("/dev/video")) {
    return cameraSource(planJob({ kind: "device", path }, options));
  }
  if (!stats.isFile()) {
    throw new EmberlinkError(
      "bad_option",
      `${path} is not a file, a folder, a FIFO or a /dev/video device. To read raw frames from it, pipe it to --source -.`,
    );
  }
  if (isImageName(fileName)) return slideshowSource([path], options);
  if (!holdsRawFrames(fileName, options)) return recordingSource(planJob({ kind: "file", path }, options));
  return rawFileSource({ name: path, file: path, lengthBytes: stats.size }, rawShape(path, options, fileName), options);
}

function holdsRawFrames(fileName: string, { size, pixelFormat }: SourceOptions): boolean {
  if (shapeInName(fileName).pixelFormat) return true;
  return size !== undefined && pixelFormat !== undefined && !VIDEO_NAME.test(fileName);
}
