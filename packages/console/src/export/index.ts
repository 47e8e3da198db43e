export { surveyStream, type TimeRange } from "./survey.js";
export { writeVideo } from "./write-video.js";
