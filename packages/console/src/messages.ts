export type * from "../../link/src/console/messages.js";
