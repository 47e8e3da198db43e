import { EmberlinkError, type StreamChange } from "@emberlink/protocol";
import type { MessageOptions, RequestOptions } from "../exchange/types.js";
import type { Sender } from "../sender/types.js";
import { Conversation, type Request } from "./conversation.js";
import { dispatch, fieldsOf, nameOf } from "./fields.js";
import { PauseWatch } from "./pause-watch.js";
import { RobotAudience } from "./robot-audience.js";
import { type Bridge, serveUnixSocket } from "./unix-server.js";

/**
 * Lets other programs on the robot use the link. Once `finishing` aborts, telemetry, messages and requests are refused:
 * a stream of them would never all be delivered.
 */
export async function serveRobotSocket(path: string, sender: Sender, finishing?: AbortSignal): Promise<Bridge> {
  const audience = new RobotAudience(sender);
  /** By the id of an alert or a message. The sender's limits on those that are pending bound it. */
  const onSettled = new Map<string, (event: object) => void>();
  const settle = (event: { readonly id: string }): void => {
    onSettled.get(event.id)?.(event);
    onSettled.delete(event.id);
  };
  sender.on("delivered", settle).on("outcome", settle);
  const checkNotFinishing = (): void => {
    if (finishing?.aborted) throw new EmberlinkError("closed", "the sender is about to exit");
  };

  const pauses = new PauseWatch();
  const bridge = await serveUnixSocket(path, (client) => {
    const pending = { deliveries: 0, requests: 0 };
    // A client that has finished writing still hears what came of it, unless the link is down and that may take for ever.
    const finishIfDone = (): void => {
      if (!client.readableEnded || !conversation.output.writable || pending.requests > 0) return;
      if (pending.deliveries === 0 || sender.status().link !== "up") conversation.output.end();
      else setTimeout(finishIfDone, 1000).unref();
    };
    const accept = (id: string, label: object, describe: (event: object) => object): void => {
      pending.deliveries += 1;
      conversation.reply({ type: "accepted", id, ...label });
      onSettled.set(id, (event) => {
        pending.deliveries -= 1;
        conversation.reply(describe(event));
        if (pending.deliveries === 0) finishIfDone();
      });
    };

    const handlers: Record<string, (request: Request) => void> = {
      alert(request) {
        const name = nameOf(request, "data");
        const id = sender.alert(name, request.data, { madeAtMs: pauses.pausedAtMs });
        accept(id, { name }, () => ({ type: "delivered", id, name }));
      },
      telemetry(request) {
        const name = nameOf(request, "value");
        checkNotFinishing();
        sender.telemetry(name, request.value, { madeAtMs: pauses.pausedAtMs });
      },
      message(request) {
        const known = ["tag", "data", "priority", "budgetMs"] as const;
        const { tag, data, ...options } = fieldsOf<MessageOptions & { tag: string; data: unknown }>(request, known);
        checkNotFinishing();
        accept(sender.message(tag, data, { ...options, madeAtMs: pauses.pausedAtMs }), { tag }, (outcome) => outcome);
      },
      request(request) {
        const known = ["id", "name", "data", "budgetMs"] as const;
        const { name, data, id, budgetMs } = fieldsOf<RequestOptions & { name: string; data: unknown }>(request, known);
        checkNotFinishing();
        void sender.request(name, data, { id, budgetMs, madeAtMs: pauses.pausedAtMs }).then((reply) => {
          pending.requests -= 1;
          conversation.reply(reply);
          finishIfDone();
        });
        pending.requests += 1;
      },
      stream(request) {
        const { name, weight, paused } = fieldsOf<StreamChange & { name: string }>(request, [
          "name",
          "weight",
          "paused",
        ]);
        sender.setStream(name, { weight, paused });
        conversation.reply({ type: "applied", name });
      },
      set(request) {
        const { key, value } = fieldsOf<{ key: string; value: unknown }>(request, ["key", "value"]);
        sender.set(key, value);
        conversation.reply({ type: "applied", key });
      },
    };
    const conversation = new Conversation(client, (request) => dispatch(request, handlers), finishIfDone);
    client.on("close", audience.join(conversation));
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
