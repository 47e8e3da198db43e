import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { linkSync, rmSync } from "node:fs";
import { lstat, stat, unlink } from "node:fs/promises";
import { connect, createServer, type Server, type Socket } from "node:net";
import { dirname, resolve } from "node:path";
import { codeOf, reasonOf } from "@emberlink/config";
import { EmberlinkError } from "@emberlink/protocol";
import { jsonLine } from "../output/json-line.js";

/** Each pending alert may have a client of its own waiting for it. */
const MAX_CLIENTS = 512;
/** The shortest `sun_path` among the systems that Node runs on. Past it, Node silently truncates the name. */
const MAX_PATH_BYTES = 103;
const UMASKS = { owner: 0o177, group: 0o117 } as const;

/** Who may connect: the user of this process, or also the members of its group. */
export type SocketAccess = keyof typeof UMASKS;

export interface SocketServer {
  close(): Promise<void>;
}

/** Serves a Unix socket, in place of any that a dead process left behind. */
export async function serveUnixSocket(
  givenPath: string,
  onClient: (client: Socket) => void,
  access: SocketAccess = "owner",
): Promise<SocketServer> {
  // Node takes a name of digits for a TCP port.
  const path = Number.isNaN(Number(givenPath)) ? givenPath : resolve(givenPath);
  const refuse = (reason: string, cause?: unknown): EmberlinkError =>
    new EmberlinkError("open_failed", `cannot make the socket ${givenPath}: ${reason}`, { cause });
  if (Buffer.byteLength(path) > MAX_PATH_BYTES)
    throw refuse(`the limit for its path is ${MAX_PATH_BYTES} bytes; choose a shorter one`);

  // Listening reports a missing folder as "permission denied".
  await stat(`${dirname(path)}/`).catch((cause) => {
    const reason = codeOf(cause) === "ENOENT" ? `there is no folder ${dirname(path)}` : reasonOf(cause);
    throw refuse(`${reason}; choose a folder that exists and that you can write to`, cause);
  });

  const found = await lstat(path).catch(() => undefined);
  if (found && !found.isSocket() && !(found.isFile() && found.size === 0))
    throw refuse("something else has that name; choose another");
  if (found?.isSocket() && !(await isAbandoned(path)))
    throw refuse("a running program serves it; stop that, or choose another name");

  const clients = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (client) => {
    // A client that goes away must not affect the link.
    client.on("error", () => {});
    if (clients.size >= MAX_CLIENTS) {
      const message = `the limit is ${MAX_CLIENTS} clients`;
      client.write(jsonLine({ type: "error", code: "too_many_clients", message }));
      client.destroySoon();
      return;
    }
    clients.add(client.on("close", () => clients.delete(client)));
    onClient(client);
  });
  try {
    if (found) await unlink(path);
    await listenAt(server, path, access);
  } catch (cause) {
    server.close();
    throw refuse(`${reasonOf(cause)}; choose a folder that exists and that you can write to`, cause);
  }

  return {
    async close() {
      if (server.listening) rmSync(path, { force: true });
      server.close();
      for (const client of clients) client.destroy();
      await once(server, "close");
    },
  };
}

/**
 * A socket's file appears before it listens, so a program that waits for the file could be refused. As in OpenSSH, the
 * socket is therefore made under another name, and linked once it listens.
 */
async function listenAt(server: Server, path: string, access: SocketAccess): Promise<void> {
  const folder = `${dirname(path)}/`;
  const temporary = folder + `.emberlink-${randomUUID().slice(0, 8)}`.slice(Buffer.byteLength(folder) - MAX_PATH_BYTES);
  // Changing the mode afterwards would leave a moment in which anyone could connect.
  const umask = process.umask(UMASKS[access]);
  try {
    server.listen({ path: temporary, exclusive: true });
  } finally {
    process.umask(umask);
  }
  await once(server, "listening");
  linkSync(temporary, path);
  rmSync(temporary);
}

/** Only a refused connection proves that a socket is abandoned. Its server may be busy, or another user's. */
async function isAbandoned(path: string): Promise<boolean> {
  const socket = connect({ path });
  try {
    await once(socket, "connect");
    return false;
  } catch (error) {
    return codeOf(error) === "ECONNREFUSED";
  } finally {
    socket.destroy();
  }
}
