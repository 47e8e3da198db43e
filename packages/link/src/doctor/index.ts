export { checkThresholds } from "../sender/cameras.js";
export type { Check, Tell } from "./check.js";
export { checkRobotLink } from "./robot-link.js";
export { checkSiteLink } from "./site-link.js";
export { checkSources, type PlannedSource } from "./sources.js";
export { checkStopFile } from "./stops.js";
