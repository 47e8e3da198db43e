export { LinkDirection, type Transit } from "./link/direction.js";
export { loadLinkPreset, shippedPresetNames } from "./link/load-preset.js";
export { parseLinkPreset } from "./link/parse-preset.js";
export type { Bounds, DirectionSpec, LinkPreset, Span } from "./link/preset.js";
export { percentile } from "./percentile.js";
export { seededRandom } from "./random.js";
export { Walkthrough } from "./walkthrough.js";
export { greedyCamera, walkthroughCamera } from "./world/camera.js";
export { Simulation } from "./world/simulation.js";
