import { hostname } from "node:os";
import { Broker, ClusterMember } from "@emberlink/adapters/nats";
import type { Receiver } from "@emberlink/api";
import type { NatsAddress, RecvCommandSettings } from "@emberlink/config";
import { type SharedUsers, shareUsers } from "@emberlink/console/shared-users";
import { stateDirOf } from "@emberlink/link";
import { MAX_NAME_BYTES } from "@emberlink/protocol";
import type { Display } from "../terminal/display.js";
import { fateOfQueue, queueFolder } from "./queue-folder.js";

export interface OpenNats {
  readonly cluster: ClusterMember;
  readonly users: SharedUsers;
  /** Call this after closing the receiver. */
  close(): Promise<void>;
}

/** Starts `--nats`, without waiting for a server. Call this before anything can acknowledge an alert. */
export function openNats(
  receiver: Receiver,
  settings: RecvCommandSettings & { readonly nats: NatsAddress },
  display: Display,
): OpenNats {
  const port = receiver.address.slice(receiver.address.lastIndexOf(":"));
  const name = settings.natsName ?? hostname().slice(0, MAX_NAME_BYTES - port.length) + port;
  const broker = new Broker(name, settings, ({ message }) => display.log(message));
  try {
    const users = shareUsers(broker, stateDirOf(settings.stateDir));
    const options = { folder: queueFolder(settings, "nats"), takesCommands: settings.natsCommands === true };
    const cluster = new ClusterMember(receiver, broker, options);
    const close = async (): Promise<void> => {
      await Promise.all([cluster.close(), users.close()]);
      await broker.close();
      const { waiting, stateError } = cluster.events;
      if (waiting > 0)
        display.log(`events that NATS does not have, and ${fateOfQueue(options.folder, stateError)}: ${waiting}`);
    };
    return { cluster, users, close };
  } catch (error) {
    void broker.close();
    throw error;
  }
}
