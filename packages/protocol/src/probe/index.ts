export { callerId } from "./caller.js";
export { type Greeting, greet } from "./greeting.js";
export type { RobotNews } from "./probe-records.js";
export { type ProbeLine, Prober, type Script } from "./prober.js";
export { type Measurement, Survey } from "./survey.js";
