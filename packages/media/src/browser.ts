// What a page may import: nothing here needs Node.

export type { Decoder } from "./codec/codec.js";
export { depth } from "./depth/codec.js";
export { ember } from "./ember/codec.js";
export { DEPTH_COLOURS, DEPTH_SCALE_MM, depthPalette, depthTones } from "./frame/depth-scale.js";
