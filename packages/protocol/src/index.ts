export { REMEMBERED_ALERTS } from "./channels/alerts/alert-deduplicator.js";
export type { PendingAlert } from "./channels/alerts/alert-outbox.js";
export { alertId, parseAlertId } from "./channels/alerts/records.js";
export type { RefusalReason } from "./channels/commands/command-outbox.js";
export { isDrive, withDefaults } from "./channels/commands/command-rules.js";
export { stateNameOf } from "./channels/commands/controls.js";
export type { Failsafe } from "./channels/commands/deadmen.js";
export { newStopId } from "./channels/commands/operator-commands.js";
export { ANY_ROBOT } from "./channels/commands/operator-stop.js";
export type { VehicleState } from "./channels/commands/records.js";
export type { ByteStream } from "./channels/files/byte-stream.js";
export { type FilesChannel, MAX_TRANSFERS } from "./channels/files/files-channel.js";
export { MAVLINK_RULE } from "./channels/mavlink/classification/coalescing.js";
export { type MavFrame, readFrame } from "./channels/mavlink/framing/frame.js";
export { FrameSplitter } from "./channels/mavlink/framing/splitter.js";
export { type GroundEvent, OperatorMavlink } from "./channels/mavlink/operator/operator-mavlink.js";
export type { AutopilotFrame } from "./channels/mavlink/robot/ground-inbox.js";
export { RobotMavlink, type RobotMavlinkOptions } from "./channels/mavlink/robot/robot-mavlink.js";
export { Delivery } from "./channels/messages/delivery.js";
export type { Message } from "./channels/messages/message-outbox.js";
export type { Finding } from "./channels/monitoring/findings.js";
export { isRequestId, type RequestId } from "./channels/requests/miss.js";
export { WorkQueue } from "./channels/requests/work-queue.js";
export { DEFAULT_TOPIC_RULES, type TopicRule, type TopicRules } from "./channels/telemetry/rules.js";
export type { Sample } from "./channels/telemetry/telemetry-outbox.js";
export type { Compression } from "./channels/topics/compression.js";
export {
  checkTopicName,
  sameDescription,
  type TopicDescription,
  type TopicInfo,
} from "./channels/topics/description.js";
export type { TopicLimits } from "./channels/topics/limits.js";
export type { ReceivedTopic, TopicEvent, TopicInbox } from "./channels/topics/topic-inbox.js";
export type { TopicOutbox } from "./channels/topics/topic-outbox.js";
export type { TopicsHost } from "./channels/topics/topics-channel.js";
export { LIMITS } from "./channels/video/limit-meter.js";
export type { Encoded, EncodeSpec, StripLayout } from "./channels/video/packetizer.js";
export {
  type FrameHeader,
  MAX_FRAME_ID_BYTES,
  MAX_NANOSEC,
  MAX_STAMP_SEC,
  type Stamp,
} from "./channels/video/stamps/records.js";
export type { EncodeRequest } from "./channels/video/stream-outbox.js";
export { type CopyDelivery, DELIVERIES, type StreamState } from "./channels/video/stream-records.js";
export { MAX_UNIT_BYTES } from "./channels/video/units/records.js";
export type { AccessUnit, EncoderAdvice, ReceivedUnit, UnitSpec } from "./channels/video/units/types.js";
export type { StreamChange, StreamEncodeRequest } from "./channels/video/video-outbox.js";
export type { ReceivedSlice, ReceivedStrip } from "./channels/video/video-receiver.js";
export { type Age, ageOf, earlierBy, type Moment, uncertaintyOf } from "./clock/peer-clock.js";
export type { Channel } from "./connection/channel.js";
export type { CloseReason } from "./connection/records.js";
export type { CryptoSuite } from "./crypto/crypto-suite.js";
export { keyHint } from "./crypto/handshake.js";
export { bothKeys, includesKey, type Key, sameKey, withFormerIds, withOldKey } from "./crypto/key.js";
export { accept, initiate } from "./crypto/noise.js";
export { type Address, drain, type Endpoint, sameAddress, type Transmit } from "./endpoint.js";
export { EmberlinkError, type ErrorCode } from "./error.js";
export { parityRow, recover } from "./fec/erasure-code.js";
export { groupSizes, MAX_GROUP, parityRatio } from "./fec/parity-plan.js";
export { alertJson } from "./json/alert-json.js";
export { exactInteger } from "./json/plain-value.js";
export { toJson } from "./json/to-json.js";
export { ConnectionTable } from "./operator/connection-table.js";
export { type OperatorChannelEvent, OperatorChannels, type OperatorEvent } from "./operator/operator-channels.js";
export { OperatorEndpoint, type OperatorEndpointSetup, type RobotView } from "./operator/operator-endpoint.js";
export { UNKNOWN_KEY_ACTIVE_MS } from "./operator/unknown-key-detector.js";
export { orUndefined } from "./or-undefined.js";
export { deliverableBytes } from "./path/forecast.js";
export { bytesPerMsOf, LADDERS } from "./path/ladder.js";
export { DEFAULT_PATH, MIN_PATH_KBPS, type PathSettings, type PathView } from "./path/path-status.js";
export { initiationIdentifier } from "./probe/initiation-identifier.js";
export { type Measurement, PathMeasurement } from "./probe/path-measurement.js";
export { type ProbeContext, Prober, type Script } from "./probe/prober.js";
export { checkReachability, type Reachability } from "./probe/reachability.js";
export type { RobotSummary } from "./probe/records.js";
export { RecentMap } from "./recent-map.js";
export { Registration, type RegistrationEvent } from "./relay/registration.js";
export { type RegistrationStatus, type Role, relayToken } from "./relay/registration-message.js";
export { Relay, type RelayCounts, type RelayEvent } from "./relay/relay.js";
export { type RobotChannelEvent, RobotChannels, type RobotEvent, type Rules } from "./robot/robot-channels.js";
export { RobotEndpoint, type RobotEndpointSetup, type RobotEndpointView } from "./robot/robot-endpoint.js";
export { TokenBucket } from "./token-bucket.js";
export { WarnOnce } from "./warn-once.js";
export type { Warn, Warning } from "./warning.js";
export { checkBudget } from "./wire/budget.js";
export {
  DEFAULT_STREAM,
  IDLE_ALLOWANCE_MS,
  IP_UDP_BYTES,
  KEY_BYTES,
  MAX_DATAGRAM_BYTES,
  MAX_JSON_BYTES,
  MAX_NAME_BYTES,
  MAX_PATHS,
  MAX_RECEIVERS,
  MAX_ROBOTS,
  MAX_STREAMS,
  MAX_TELEMETRY_NAMES,
  MAX_TOPIC_BYTES,
  MAX_TOPIC_NAME_BYTES,
  MAX_TOPICS,
  MIN_DATAGRAM_BYTES,
  TAG_BYTES,
  VERSION,
} from "./wire/constants.js";
export { checkName } from "./wire/limits.js";
export type { RefusalCounts } from "./wire/refusals.js";
export type { TrafficMeters } from "./wire/traffic-meter.js";
