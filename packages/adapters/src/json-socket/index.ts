export { serveEventSocket } from "./operator-socket.js";
export { serveRobotSocket } from "./robot-socket.js";
export { TransferClient } from "./transfer-client.js";
export type { SocketServer } from "./unix-server.js";
