export type { AlertForwarder } from "../alert-queue/alert-forwarder.js";
export { postAlerts } from "./post-alerts.js";
