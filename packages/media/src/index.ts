export { checkFrame, isDepth } from "./capture/check-frame.js";
export type { EncodedFrame, EncodedSink, EncodedSource } from "./capture/encoded-source.js";
export { pause } from "./capture/pause.js";
export { Retries, runWithRetries, STARTUP_FRAMES, STARTUP_MS } from "./capture/retry.js";
export { type FrameSink, interceptFrames, type Source } from "./capture/source.js";
export {
  leptonTelemetryRows,
  MAX_TELEMETRY_ROWS,
  requireRowsLeft,
  withoutTelemetryRows,
} from "./capture/telemetry-rows.js";
export type { Composite, Decoder, HeldFrame } from "./codec/codec.js";
export { cellCount, type Layout } from "./codec/layout.js";
export {
  BUILT_IN_CODECS,
  type ChosenCodec,
  CODECS,
  type CodecName,
  codecNamed,
  createSyncEncoder,
  layoutFor,
  readLayout,
  stripLayout,
} from "./codecs.js";
export { toLimitedBt601 } from "./frame/colour.js";
export { convert, letterbox, resize } from "./frame/convert.js";
export { DEPTH_SCALE_MM } from "./frame/depth-scale.js";
export {
  type Frame,
  type FrameShape,
  formatSize,
  frameBytes,
  MAX_FRAME,
  PIXEL_FORMATS,
  type PixelFormat,
  type ShownFrame,
  type Size,
  sameShape,
  THERMAL_UNITS,
  type ThermalUnits,
  withinFrameLimit,
} from "./frame/frame.js";
export { isLit, textSize } from "./frame/glyphs.js";
export {
  INPUT_FORMATS,
  type InputFormat,
  type InputFrame,
  type InputShape,
  inputBytes,
  MAX_INPUT_BYTES,
  planesOf,
  rowBytes,
  sentFormat,
  strideFault,
} from "./frame/input-frame.js";
export { values16 } from "./frame/levels.js";
export { type AgedRows, isStale, markStale, STALE_MS, scaleStrips } from "./frame/stale-marks.js";
export { unpack } from "./frame/unpack.js";
export type { DecodedPicture } from "./h264/decoder/decoded-picture.js";
export { DecoderProcess, decodeKeyframe } from "./h264/decoder/decoder-process.js";
export { type Ffmpeg, findFfmpeg, missingFfmpeg, timingFlagOf } from "./h264/decoder/find-ffmpeg.js";
export { checkEncoder, H264Encoder } from "./h264/encoder/encoder.js";
export {
  BITRATE_UNITS,
  DEFAULT_ENCODER,
  ENCODERS,
  type EncoderChoice,
  type EncoderEntry,
} from "./h264/encoder/table.js";
export { BitWriter } from "./h264/syntax/bit-writer.js";
export { isSlice, joinNals, NAL, nalType, splitLengthPrefixed, splitNals } from "./h264/syntax/nal.js";
export { otherCodec } from "./h264/syntax/refusals.js";
export { allowFrameGaps, readSps, type Sps } from "./h264/syntax/sps.js";
export { type H264Unit, UnitReader } from "./h264/syntax/unit-reader.js";
export { MAX_READ_UNIT_BYTES, type SplitUnit, startsFrame, UnitSplitter } from "./h264/syntax/unit-splitter.js";
export { decodeImageFrame, type ImageFormat, isImageFormat } from "./image/decode-image.js";
export { encodeJpeg, JPEG_SCALES, type JpegSettings, scaledSize } from "./jpeg/encoder.js";
export { encodePng } from "./png/encode-png.js";
export {
  type CameraSettings,
  checkEncoders,
  checkThresholds,
  encodersInUse,
  settingsOf,
  unusedEncoderWarning,
} from "./stream/camera-settings.js";
export type { NewestFrame } from "./stream/newest-frame.js";
export { type PictureAge, type PictureFormat, type PictureStatus, pictureStatus } from "./stream/picture-status.js";
export { StreamDecoders } from "./stream/stream-decoders.js";
export {
  type FrameOptions,
  type PlayOptions,
  StreamPipelines,
} from "./stream/stream-pipelines.js";
export { checkThreshold, HOT_SPOT_ALERT, ThermalMonitor } from "./thermal/thermal-monitor.js";
export { parseThreshold, type Threshold } from "./thermal/threshold.js";
export { loadSharp } from "./webp/vp8.js";
