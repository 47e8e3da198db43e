import type { MessageOptions, RequestOptions, Sender } from "@emberlink/link";
import { EmberlinkError, parseAlertId, type StreamChange } from "@emberlink/protocol";
import { ClientConnection, type Handler, type Reply } from "./client-connection.js";
import { byType, fieldsOf, nameOf } from "./fields.js";
import { frameHandler } from "./frame-handler.js";
import { ping, serveLines, withWarning } from "./line-server.js";
import { type Interests, RobotClients } from "./robot-clients.js";
import { TopicFeeds } from "./topic-feeds.js";
import { type TopicEnd, topicHandlers } from "./topic-handlers.js";
import type { SocketAccess, SocketServer } from "./unix-server.js";

/**
 * Lets other programs on the robot use the link. Once `finishing` aborts, frames, values, messages and requests are
 * refused: a stream of them would never all be delivered.
 */
export function serveRobotSocket(
  path: string,
  sender: Sender,
  finishing?: AbortSignal,
  access?: SocketAccess,
): Promise<SocketServer> {
  const clients = new RobotClients(sender);
  /** The key is the id of an alert or a message. The sender's limits on those bound the map. */
  const reporters = new Map<string, (event: object) => void>();
  const settle = (event: { readonly id: string }): void => {
    reporters.get(event.id)?.(event);
    reporters.delete(event.id);
  };
  // A message may wait for a reader for ever, so "held" is enough to let a finished client go.
  sender.on("held", (event) => reporters.get(event.id)?.(event));
  sender.on("delivered", settle).on("outcome", settle);
  const checkNotFinishing = (): void => {
    if (finishing?.aborted) throw new EmberlinkError("closed", "the sender is about to exit");
  };
  const topicEnd: TopicEnd = {
    publish(_robot, ...rest) {
      checkNotFinishing();
      sender.publish(...rest);
    },
    advertise: (_robot, ...rest) => sender.advertise(...rest),
    subscribe: (_robot, ...rest) => sender.subscribe(...rest),
  };
  const topicFeeds = new Set<TopicFeeds>();
  sender.on("advertised", (event) => {
    for (const feeds of topicFeeds) feeds.advertise(event);
  });

  return serveLines(path, access, (client, times) => {
    const timeOf = times.of;
    const pending = { input: true, deliveries: new Set<string>(), requests: 0 };
    // A client that has finished writing still gets its results, unless the link is down and they may never come.
    const finishIfDone = (): void => {
      if (pending.input || !connection.output.writable || pending.requests > 0) return;
      if (feeds.subscribed) connection.probe();
      if (feeds.subscribed || (pending.deliveries.size > 0 && sender.status().link === "up"))
        setTimeout(finishIfDone, 1000).unref();
      else connection.output.end();
    };
    const accept = (reply: Reply, id: string, label: object, describe: (event: object) => object): void => {
      pending.deliveries.add(id);
      reply({ type: "accepted", id, ...label });
      reporters.set(id, (event) => {
        reply(describe(event));
        if (pending.deliveries.delete(id) && pending.deliveries.size === 0) finishIfDone();
      });
    };

    const handleFrame = frameHandler(sender, timeOf);
    const handlers: Record<string, Handler> = {
      frame(request, reply, bytes) {
        checkNotFinishing();
        const decoding = handleFrame(request, reply, bytes);
        if (!decoding) return;
        pending.requests += 1;
        void decoding.then(() => {
          pending.requests -= 1;
          finishIfDone();
        });
      },
      alert(request, reply) {
        // An `id` in another form is a program's own field, and is ignored.
        const ownId = typeof request.id === "string" && parseAlertId(request.id) ? request.id : undefined;
        const name = nameOf(request, "data");
        const options = { madeAtMs: timeOf(request), id: ownId };
        const [id, warning] = withWarning(sender, "alert_data", () => sender.alert(name, request.data, options));
        accept(reply, id, { name, warning }, () => ({ type: "delivered", id, name }));
      },
      telemetry(request) {
        const name = nameOf(request, "value");
        checkNotFinishing();
        sender.telemetry(name, request.value, { madeAtMs: timeOf(request) });
      },
      message(request, reply) {
        const known = ["tag", "data", "priority", "budgetMs", "madeAtMs"] as const;
        const { tag, data, ...options } = fieldsOf<MessageOptions & { tag: string; data: unknown }>(request, known);
        checkNotFinishing();
        const id = sender.message(tag, data, { ...options, madeAtMs: timeOf(request) });
        accept(reply, id, { tag }, (outcome) => outcome);
      },
      request(request, reply) {
        const known = ["id", "name", "data", "budgetMs", "madeAtMs"] as const;
        const { name, data, id, budgetMs } = fieldsOf<RequestOptions & { name: string; data: unknown }>(request, known);
        checkNotFinishing();
        void sender.request(name, data, { id, budgetMs, madeAtMs: timeOf(request) }).then((result) => {
          pending.requests -= 1;
          reply(result);
          finishIfDone();
        });
        pending.requests += 1;
      },
      stream(request, reply) {
        const known = ["name", "weight", "paused"] as const;
        const { name, weight, paused } = fieldsOf<StreamChange & { name: string }>(request, known);
        sender.setStream(name, { weight, paused });
        reply({ type: "applied", name });
      },
      set(request, reply) {
        const { key, value } = fieldsOf<{ key: string; value: unknown }>(request, ["key", "value"]);
        sender.set(key, value);
        reply({ type: "applied", key });
      },
      failsafe: (request) => sender.failsafe(fieldsOf<{ name?: string }>(request, ["name"]).name),
      refuse(request) {
        const { reason, ...command } = fieldsOf<{ name: string; id?: string; reason: string }>(request, [
          "name",
          "id",
          "reason",
        ]);
        sender.refuse(command, reason);
      },
      listen(request, reply) {
        const { commands = true, messages = true } = fieldsOf<Partial<Interests>>(request, ["commands", "messages"]);
        if (typeof commands !== "boolean" || typeof messages !== "boolean")
          throw new EmberlinkError("bad_input", `"commands" and "messages" must each be true or false`);
        clients.setInterests(connection, { commands, messages });
        reply({ type: "applied" });
      },
      ...topicHandlers(topicEnd, ["topic"], () => feeds, timeOf),
      status: (_request, reply) => reply({ type: "status", ...sender.status() }),
      ping,
    };
    const connection = new ClientConnection(client, times, byType(handlers), () => {
      pending.input = false;
      finishIfDone();
    });
    client.on("close", clients.add(connection));
    const feeds: TopicFeeds = new TopicFeeds(client, connection);
    topicFeeds.add(feeds);
    client.on("close", () => topicFeeds.delete(feeds));
    for (const info of sender.topics()) feeds.advertise({ type: "advertised", ...info });
  });
}
