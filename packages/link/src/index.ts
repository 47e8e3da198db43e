// The sender and the receiver, what an adapter builds on, and what the commands need for keys, relays and probes.

export type { Control, GamepadButton } from "@emberlink/config";
export { deferReceipt } from "./events/message-receipt.js";
export type * from "./events/types.js";
export { prepareWrite } from "./files/disk/local-file.js";
export { prepareStagedWrite } from "./files/disk/staged-write.js";
export {
  type Exchange,
  MAX_CHUNK_BYTES,
  type Message as TransferMessage,
  type OpenExchange,
  PUT_WINDOW_BYTES,
  parseMessage as parseTransferMessage,
  type TransferRequest,
} from "./files/exchange/messages.js";
export { getFile } from "./files/operator/get.js";
export { listFiles } from "./files/operator/list.js";
export { putFile } from "./files/operator/put.js";
export { resuming } from "./files/operator/resuming.js";
export type * from "./files/operator/types.js";
export { createKey, finishKeyChange, readKey, startKeyChange } from "./keys/key-file.js";
export { listKeys, readKeys } from "./keys/key-folder.js";
export { readTokens, writeToken } from "./keys/token-file.js";
export { absenceOf, faultOf, reversePathFault } from "./net/interface-faults.js";
export { addressesOf } from "./net/name-resolver.js";
export { NetworkInterface } from "./net/network-interface.js";
export { describeOtherVersion } from "./net/other-version.js";
export { OutboundSocket } from "./net/outbound-socket.js";
export { listenFailure, UdpSocket } from "./net/udp-socket.js";
export { RELAY_ADVICE } from "./net/uplink.js";
export type { CreateReceiverAdapter, ReceiverAdapter } from "./receiver/adapter.js";
export { type AuditAction, type AuditEntry, type AuditEvent, audit } from "./receiver/audit.js";
export type * from "./receiver/events.js";
export { KEPT_ALERTS, KEPT_OF_ONE_NAME } from "./receiver/log/alert-log.js";
export { createReceiver, filesOf, registryOf } from "./receiver/receiver.js";
export { checkDistinct, type RobotRegistry } from "./receiver/robot-registry.js";
export type { RobotSession } from "./receiver/robot-session.js";
export type * from "./receiver/types.js";
export { RelayServer } from "./relay/relay-server.js";
export { RelaySocket } from "./relay/relay-socket.js";
export { Clock, elapsedSince, monotonicMs } from "./runtime/clock.js";
export { Driver } from "./runtime/driver.js";
export type { Host, SenderHost } from "./runtime/host.js";
export { nodeCrypto } from "./runtime/node-crypto.js";
export { PauseDetector } from "./runtime/pause-detector.js";
export type { CreateSenderAdapter, SenderAdapter } from "./sender/adapter.js";
export { describeStop } from "./sender/describe.js";
export { checkDestination, createSender, internalsOf } from "./sender/sender.js";
export type * from "./sender/types.js";
export { keyIdsOf, stateDirOf } from "./state/location.js";
export { RecordFolder } from "./state/record-folder.js";
export { readStopFile, stopFileFor } from "./state/stop-file.js";
export { timeSince, timestamp, timestampAt } from "./state/timestamp.js";
export type * from "./topics/types.js";
