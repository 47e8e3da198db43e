export { formatAddress, parseAddress } from "./addresses/host-port.js";
export { isLocalHost } from "./addresses/local-host.js";
export { LOOPBACK, resolveMavlinkHost } from "./addresses/mavlink-host.js";
export { hostNameOf, isOwnHost } from "./addresses/own-host.js";
export { parseSourceAddress, type SourceAddress, withoutPassword } from "./addresses/source-address.js";
export { SET_BUDGET_MS, setNotice, setResultNotice, streamNotice } from "./changes/notices.js";
export { checkOperatorMaySet, withRule } from "./changes/rule-change.js";
export { readStreamChange } from "./changes/stream-change.js";
export type { Control } from "./controls/control.js";
export { MAX_CONTROLS } from "./controls/control-faults.js";
export type { GamepadButton } from "./controls/control-settings.js";
export { readDeclaredControls } from "./controls/declared-controls.js";
export { readBounded } from "./files/bounded-read.js";
export { decodeText, readTextFile } from "./files/text-file.js";
export { parseYaml } from "./files/yaml-file.js";
export { type Authorize, answerChallenge, type Credentials } from "./rtsp/authorization.js";
export { INTERLEAVED, MessageReader, type Reply, RtspError } from "./rtsp/message-reader.js";
export { documentationOf } from "./schema/documentation.js";
export { type Schema, structureOf } from "./schema/structure.js";
export { suggest } from "./schema/suggestion.js";
export { argumentValidator, type KeyPath, parseSettings, snakeCase, Validator } from "./schema/validator.js";
export {
  exactName,
  isSection,
  list,
  numberSetting,
  oneOf,
  onOrOff,
  type Setting,
  setting,
  verbatim,
} from "./schema/values.js";
export { consoleAddress, DEFAULT_CONSOLE, mavlinkAddress } from "./settings/addresses.js";
export { type CommandName, type Options, parseConfig, readConfigFile } from "./settings/config-file.js";
export { type ConsoleTransportSettings, consoleTransportSettings, type Subnet } from "./settings/console-transport.js";
export { type NatsAddress, type NatsSettings, natsSettings } from "./settings/nats.js";
export { checkReceivers, destinationOf, type PlannedPath, planPaths, unnamedPathWarning } from "./settings/paths.js";
export { type RobotRules, robotRules, ruleWarnings, topicDemand } from "./settings/robot-rules.js";
export {
  commandSettings,
  MAX_MTU,
  openSourceSettings,
  parseKeys,
  parseOneKey,
  type ReceiverSettings,
  type RecvCommandSettings,
  receiverSettings,
  recvCommandSettings,
  relayCommandSettings,
  type SenderSettings,
  type ShapeSettings,
  type StreamSettings,
  sendCommandSettings,
  senderSettings,
  sourceSettings,
} from "./settings/settings.js";
export { listStreams } from "./settings/stream-plan.js";
export type { VideoDestination } from "./settings/video-out.js";
export type { WebhookAddress } from "./settings/webhook.js";
export { codeOf, reasonOf } from "./system-error.js";
