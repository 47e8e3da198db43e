export type { EventForwarder } from "../alert-queue/event-forwarder.js";
export { postAlerts } from "./post-alerts.js";
