// The names under which viewers list a recording's channels, and a live connection's.

/** No name can pose as another's topic, or carry a control character into another tool's listing. */
export function topicName(...path: readonly (string | undefined)[]): string {
  return path
    .map((part) => (part === undefined ? "" : `/${part.replace(/[/%\p{Cc}]/gu, encodeURIComponent)}`))
    .join("");
}

export function streamTopicName(robot: string, stream: string, leaf: string): string {
  return topicName(robot, "streams", stream, leaf);
}

/** Nothing else lies under `topics`, so a published name can keep its slashes, as ROS's users expect. */
export function publishedTopicName(robot: string, topic: string): string {
  return topicName(robot, "topics", ...topic.replace(/^\//, "").split("/"));
}
