export { type SharedEvents, type SharingOptions, type SharingState, shareEvents } from "./share-events.js";
