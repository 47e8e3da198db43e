import { EmberlinkError, MAX_NAME_BYTES } from "@emberlink/protocol";
import type { Sender } from "../sender/types.js";
import { Conversation, type Request } from "./conversation.js";
import { type Bridge, serveUnixSocket } from "./unix-server.js";

/** Keeps the reply to a line of any length short. */
const MAX_NAMED_FIELDS = 8;

/**
 * Lets other programs on the robot raise alerts and publish telemetry. Once `finishing` aborts, telemetry is refused:
 * a value that keeps changing would never all be delivered.
 */
export async function serveRobotSocket(path: string, sender: Sender, finishing?: AbortSignal): Promise<Bridge> {
  /** By alert id. The sender's limit on pending alerts bounds it. */
  const onDelivered = new Map<string, () => void>();
  sender.on("delivered", ({ id }) => {
    onDelivered.get(id)?.();
    onDelivered.delete(id);
  });

  return serveUnixSocket(path, (client) => {
    let pending = 0;
    // A client that has finished writing still hears of its alerts, unless the link is down and that may take for ever.
    const finishIfDone = (): void => {
      if (!client.readableEnded || !conversation.output.writable) return;
      if (pending === 0 || sender.status().link !== "up") conversation.output.end();
      else setTimeout(finishIfDone, 1000).unref();
    };

    const raise = (name: string, data: unknown): void => {
      const id = sender.alert(name, data);
      pending += 1;
      conversation.reply({ type: "accepted", id, name });
      onDelivered.set(id, () => {
        pending -= 1;
        conversation.reply({ type: "delivered", id, name });
        if (pending === 0) finishIfDone();
      });
    };
    const publish = (name: string, value: unknown): void => {
      if (finishing?.aborted) throw new EmberlinkError("closed", "the sender is about to exit");
      sender.telemetry(name, value);
    };
    const handle = (request: Request): void => {
      if (request.type === "alert") raise(nameOf(request, "data"), request.data);
      else if (request.type === "telemetry") publish(nameOf(request, "value"), request.value);
      else throw new EmberlinkError("bad_input", `"type" must be "alert" or "telemetry"`);
    };
    const conversation = new Conversation(client, handle, finishIfDone);
  });
}

/** Also refuses the slip that would silently lose the content: giving it under another key. */
function nameOf(request: Request, contentKey: "data" | "value"): string {
  if (!(contentKey in request)) {
    const unknown = Object.keys(request).filter((key) => key !== "type" && key !== "name");
    const named = unknown.slice(0, MAX_NAMED_FIELDS).map((key) => JSON.stringify(key.slice(0, MAX_NAME_BYTES)));
    if (named.length > 0 || contentKey === "value") {
      const instead = named.length > 0 ? `, not as ${named.join(" or ")}` : "";
      throw new EmberlinkError("bad_input", `"${request.type}" takes its content as "${contentKey}"${instead}`);
    }
  }
  if (typeof request.name !== "string") throw new EmberlinkError("bad_input", `"name" must be a string`);
  return request.name;
}
