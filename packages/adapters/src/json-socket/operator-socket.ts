import { audit, type Receiver, registryOf } from "@emberlink/link";
import type { StreamChange } from "@emberlink/protocol";
import { feedEvents } from "../output/events/write-events.js";
import { ClientConnection, type Handler, validName } from "./client-connection.js";
import { byType, fieldsOf } from "./fields.js";
import { ping, serveLines, type TimeOfLine, withWarning } from "./line-server.js";
import { PassiveClaim } from "./passive-claim.js";
import { pictureHandler } from "./picture-feeds.js";
import { type Addressed, sendCommand, sendMessage, sendRelease } from "./robot-requests.js";
import { TopicFeeds } from "./topic-feeds.js";
import { topicHandlers } from "./topic-handlers.js";
import { transferHandlers } from "./transfer-handlers.js";
import type { SocketAccess, SocketServer } from "./unix-server.js";

/** Serves the receiver's events and pictures to each client at its own pace, and takes its lines for the robot. */
export function serveEventSocket(path: string, receiver: Receiver, access?: SocketAccess): Promise<SocketServer> {
  const topicFeeds = new Set<TopicFeeds>();
  receiver.on("advertised", (event) => {
    for (const feeds of topicFeeds) feeds.advertise(event);
  });
  return serveLines(path, access, (client, times) => {
    const gone = new AbortController();
    client.on("close", () => gone.abort());
    const picture = pictureHandler(receiver, gone.signal);
    const topics = topicHandlers(receiver, ["robot", "topic"], () => feeds, times.of);
    const transfers = transferHandlers(receiver, gone.signal);
    const claim = new PassiveClaim();
    const { passive } = claim;
    const handler = byType({
      ...operatorHandlers(receiver, times.of),
      ...topics,
      ...transfers,
      passive,
      picture,
      ping,
    });
    const connection = new ClientConnection(client, times, claim.watch(handler));
    const feeds: TopicFeeds = new TopicFeeds(client, connection);
    topicFeeds.add(feeds);
    client.on("close", () => topicFeeds.delete(feeds));
    for (const robot of receiver.robots)
      for (const info of receiver.topics(robot)) feeds.advertise({ type: "advertised", robot, ...info });
    // A write fails once the client has left. The connection then reads its last lines, which may be a stop.
    feedEvents(receiver, connection.output, gone.signal, claim.reads).catch(() => {});
  });
}

function operatorHandlers(receiver: Receiver, timeOf: TimeOfLine): Record<string, Handler> {
  /** With one key, any name stands for its robot in a stop or an acknowledgement. */
  const nameFor = (given: string): string => registryOf(receiver).sole?.robot ?? given;
  return {
    command: (request, reply) => reply(sendCommand(receiver, request, timeOf(request), "socket")),
    stop(request, reply) {
      // Whoever gives a stop must know if it stops nobody.
      const [id, warning] = withWarning(receiver, "unknown_robot", () => receiver.stop(request.robot as string));
      reply({ type: "accepted", id, warning });
      const robot = validName(request.robot);
      audit(receiver, { action: "stop", id, robot: robot === undefined ? null : nameFor(robot), user: null });
    },
    release: (request, reply) => reply(sendRelease(receiver, request, timeOf(request))),
    acknowledge(request, reply) {
      const { robot, id } = fieldsOf<Addressed<{ id: string }>>(request, ["robot", "id"]);
      const registry = registryOf(receiver);
      const name = (registry.sole ?? registry.find(robot))?.alerts.nameOf(id) ?? null;
      const wasOpen = receiver.acknowledge(robot, id);
      reply({ type: "applied", robot, id, wasOpen });
      if (wasOpen) audit(receiver, { action: "acknowledge", id, name, robot: nameFor(robot) ?? null, user: null });
    },
    answer(request, reply) {
      const { robot, id, data } = fieldsOf<Addressed<{ id: string | number }>>(request, ["robot", "id", "data"]);
      if (receiver.answer(robot, id, data)) return;
      reply({ type: "error", code: "late_answer", message: "the answer could not be in time, and was discarded", id });
    },
    message: (request, reply) => reply(sendMessage(receiver, request, timeOf(request))),
    stream(request, reply) {
      const known = ["robot", "name", "weight", "paused"] as const;
      const { robot, name, weight, paused } = fieldsOf<Addressed<StreamChange & { name: string }>>(request, known);
      const changed = receiver.setStream(robot, name, { weight, paused });
      changed.then(() => {
        reply({ type: "applied", robot, name });
        audit(receiver, { action: "stream", name, weight, paused, robot, user: null });
      }, reply.refuse);
    },
    set(request, reply) {
      const known = ["robot", "key", "value"] as const;
      const { robot, key, value } = fieldsOf<Addressed<{ key: string; value: unknown }>>(request, known);
      receiver.set(robot, key, value).then(() => reply({ type: "applied", robot, key }), reply.refuse);
    },
  };
}
