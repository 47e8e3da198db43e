export { RelayServer, type Tokens } from "./relay-server.js";
export { checkDestination } from "./relayed-uplink.js";
export { readTokens, writeToken } from "./token-file.js";
