/// <reference types="node" preserve="true" />

// All that `import … from "emberlink"` gives. Whatever stands here must keep working in every later release.

export type { Frame, InputFormat, InputFrame, PixelFormat } from "@emberlink/codec";
export {
  type AcknowledgedEvent,
  type AlertEvent,
  type BackfillEvent,
  type CommandEvent,
  createKey,
  type DeclaredCommand,
  type FailsafeEvent,
  type FindingEvent,
  type FrameSink,
  type LinkEvent,
  type MessageEvent,
  type MissEvent,
  type OutcomeEvent,
  type Picture,
  type Receiver,
  type ReceiverOptions,
  type Reply,
  type RequestEvent,
  readKey,
  readKeys,
  type Sender,
  type SenderOptions,
  type SenderStatus,
  type Source,
  type StatusEvent,
  type StreamOptions,
  type TelemetryEvent,
  type Warning,
} from "@emberlink/link";
export { EmberlinkError, type ErrorCode } from "@emberlink/protocol";
export { createReceiver, createSender } from "./from-config.js";
export { openSource, type SourceOptions } from "./open-source.js";
export {
  createSimulation,
  generateTraffic,
  type Scenario,
  type Simulation,
  type SimulationReport,
  type TrafficModel,
} from "./simulate.js";
