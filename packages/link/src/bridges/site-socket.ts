import type { StreamChange } from "@emberlink/protocol";
import type { CommandOptions, MessageOptions, ReleaseOptions } from "../exchange/types.js";
import type { Receiver } from "../receiver/types.js";
import { Conversation, errorLine, type Request } from "./conversation.js";
import { feedEvents } from "./events-out.js";
import { dispatch, fieldsOf } from "./fields.js";
import { PauseWatch } from "./pause-watch.js";
import { type Bridge, serveUnixSocket } from "./unix-server.js";

type Addressed<Fields> = Fields & { readonly robot: string; readonly data?: unknown };

/** Gives each client of a Unix socket the events, at its own pace, and takes what it has for the robot. */
export async function serveEventSocket(path: string, receiver: Receiver): Promise<Bridge> {
  const pauses = new PauseWatch();
  const bridge = await serveUnixSocket(path, (client) => {
    const gone = new AbortController();
    client.on("close", () => gone.abort());
    const handlers = siteHandlers(receiver, pauses, (message) => conversation.reply(message));
    const conversation = new Conversation(client, (request) => dispatch(request, handlers));
    // A write fails once the client has left. The conversation then reads its last lines, which may be a stop.
    feedEvents(receiver, conversation.output, gone.signal).catch(() => {});
  }).catch((error) => {
    pauses.close();
    throw error;
  });
  return {
    close() {
      pauses.close();
      return bridge.close();
    },
  };
}

function siteHandlers(
  receiver: Receiver,
  pauses: PauseWatch,
  reply: (message: object) => void,
): Record<string, (request: Request) => void> {
  return {
    command(request) {
      const known = ["robot", "name", "data", "budgetMs", "madeAtMs", "pictureAgeMaxMs"] as const;
      const { robot, name, data, ...options } = fieldsOf<Addressed<CommandOptions & { name: string }>>(request, known);
      const id = receiver.command(robot, name, data, { madeAtMs: pauses.pausedAtMs, ...options });
      reply({ type: "accepted", id, name });
    },
    stop(request) {
      reply({ type: "accepted", id: receiver.stop(request.robot as string) });
    },
    release(request) {
      const known = ["robot", "stop", "budgetMs", "madeAtMs"] as const;
      const { robot, stop, ...options } = fieldsOf<Addressed<ReleaseOptions & { stop: string }>>(request, known);
      reply({ type: "accepted", id: receiver.release(robot, stop, { madeAtMs: pauses.pausedAtMs, ...options }) });
    },
    answer(request) {
      const { robot, id, data } = fieldsOf<Addressed<{ id: string | number }>>(request, ["robot", "id", "data"]);
      if (receiver.answer(robot, id, data)) return;
      reply({ type: "error", code: "late_answer", message: "the answer could not be in time, and was discarded", id });
    },
    message(request) {
      const known = ["robot", "tag", "data", "priority", "budgetMs"] as const;
      const { robot, tag, data, ...options } = fieldsOf<Addressed<MessageOptions & { tag: string }>>(request, known);
      reply({
        type: "accepted",
        id: receiver.message(robot, tag, data, { madeAtMs: pauses.pausedAtMs, ...options }),
        tag,
      });
    },
    stream(request) {
      const known = ["robot", "name", "weight", "paused"] as const;
      const { robot, name, weight, paused } = fieldsOf<Addressed<StreamChange & { name: string }>>(request, known);
      receiver.setStream(robot, name, { weight, paused }).then(
        () => reply({ type: "applied", robot, name }),
        (error: unknown) => reply(errorLine(error, request)),
      );
    },
    set(request) {
      const { robot, key, value } = fieldsOf<Addressed<{ key: string; value: unknown }>>(request, [
        "robot",
        "key",
        "value",
      ]);
      receiver.set(robot, key, value).then(
        () => reply({ type: "applied", robot, key }),
        (error: unknown) => reply(errorLine(error, request)),
      );
    },
  };
}
