// Apart from the index, so that only a command that records or reads loads MCAP.

export type { Damage, RecordedStream } from "./recording/contents.js";
export * from "./recording/format.js";
export { Narrator } from "./recording/narrator.js";
export { decodePicture, encodePicture } from "./recording/picture-file.js";
export { createRecorder, type Recorder } from "./recording/recorder.js";
export { Recording } from "./recording/recording.js";
export { RecordingEncoder } from "./recording/recording-encoder.js";
export { reasonOf } from "./system-error.js";
