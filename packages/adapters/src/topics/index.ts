export { arrivalOf, followTopics, type TopicArrival, type TopicEnded } from "./follow-topics.js";
