export { type FoxgloveServer, serveFoxglove } from "./server.js";
