export { cardPixels } from "./card/card.js";
export { sendVideo } from "./send-video.js";
export { describeSession } from "./transport/sdp.js";
