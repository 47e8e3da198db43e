export type * from "../demo/demo-messages.js";
export type * from "../replay/replay-messages.js";
export type * from "../server/files/transfer-messages.js";
export type * from "../server/messages.js";
export type * from "../server/pictures/picture-message.js";
export type * from "../server/viewer-message.js";
