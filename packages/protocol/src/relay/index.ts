export { Registration, type RegistrationEvent } from "./registration.js";
export { type Role, relayToken, type Standing } from "./registration-wire.js";
export { Relay, type RelayCounts, type RelayEvent } from "./relay.js";
