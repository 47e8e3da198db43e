/// <reference types="node" preserve="true" />

// These are the public exports. Each must keep working in every later release.

export type {
  AcknowledgedEvent,
  AdvertisedEvent,
  AlertEvent,
  AuditEvent,
  BackfillEvent,
  CommandEvent,
  Control,
  ControlOptions,
  ControlsEvent,
  DeclaredCommand,
  EncodedEvent,
  EncoderEvent,
  FailsafeEvent,
  FileEntry,
  FileList,
  FindingEvent,
  LinkEvent,
  MessageEvent,
  MissEvent,
  OutcomeEvent,
  PathStatus,
  Picture,
  Receiver,
  RefusalEvent,
  Reply,
  RequestEvent,
  Sender,
  SenderStatus,
  Snapshot,
  StatusEvent,
  TelemetryEvent,
  TopicDescription,
  TopicInfo,
  TopicValue,
  TransferProgress,
  TransferredFile,
} from "@emberlink/link";
export { createKey, readKey, readKeys } from "@emberlink/link";
export type {
  EncodedFrame,
  EncodedSink,
  EncodedSource,
  EncoderEntry,
  Frame,
  FrameSink,
  InputFormat,
  InputFrame,
  PixelFormat,
  Source,
} from "@emberlink/media";
export type { Stamp, Warning } from "@emberlink/protocol";
export { EmberlinkError, type ErrorCode, type Key, withOldKey } from "@emberlink/protocol";
export { createReceiver, createSender } from "./from-config.js";
export { type CopyOptions, openSource, type SourceOptions } from "./open-source.js";
export type { InterfaceOptions, ReceiverOptions, SenderOptions, StreamOptions } from "./options.js";
export {
  createSimulation,
  generateTraffic,
  type Scenario,
  type Simulation,
  type SimulationReport,
  type TrafficModel,
} from "./simulate.js";
