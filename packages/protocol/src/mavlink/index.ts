export { type MavFrame, readFrame } from "./frame.js";
export type { AutopilotEvent } from "./ground-inbox.js";
export type { RobotMavlink } from "./robot-mavlink.js";
export type { GroundEvent } from "./site-mavlink.js";
export { FrameSplitter } from "./splitter.js";
