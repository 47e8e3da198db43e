export type { ConsoleBackend } from "./backend.js";
export { hostsOf, isLoopback } from "./http/page-urls.js";
export { keptToken, temporaryToken } from "./http/token.js";
export { receiverBackend } from "./receiver-backend.js";
export { type ConsoleOptions, type ConsoleServer, serveConsole } from "./server.js";
export type { CurrentCertificate } from "./tls/certificate.js";
export { followCertificateFiles, keepSelfSigned } from "./tls/certificate-upkeep.js";
