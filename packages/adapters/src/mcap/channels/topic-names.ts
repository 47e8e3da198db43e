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

/**
 * Nothing else lies under `topics`, so a published name can keep its slashes, as ROS's users expect. Of "scan" and
 * "/scan", the later one ends in "%2", as no other name can. `nameOf` returns the name that a topic has already.
 */
export function publishedTopicName(
  robot: string,
  topic: string,
  nameOf: (topic: string) => string | undefined,
): string {
  const path = topic.replace(/^\//, "");
  const name = topicName(robot, "topics", ...path.split("/"));
  return nameOf(topic) ?? (nameOf(path === topic ? `/${path}` : path) === name ? `${name}%2` : name);
}
