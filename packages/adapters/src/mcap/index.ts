export { EventFormatter, type LogLine } from "./event-formatter.js";
export { type RecordedEvent, robotOf, type Timed } from "./format.js";
export { decodePicture, encodePicture } from "./picture-file.js";
export type { Damage, RecordedStream } from "./reader/contents.js";
export { type ControlSpan, ControlSpans, isFromProgram } from "./reader/control-spans.js";
export { PictureReader } from "./reader/picture-reader.js";
export { Recording } from "./reader/recording.js";
export { createRecorder } from "./writer/recorder.js";
