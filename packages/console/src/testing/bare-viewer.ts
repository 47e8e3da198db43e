import { once } from "node:events";
import { onTestFinished } from "vitest";
import { type ClientOptions, WebSocket } from "ws";
import { SUBPROTOCOL } from "../server/http/request-checks.js";
import type { ServerMessage } from "../server/messages.js";
import { type PictureMessage, readPicture } from "../server/pictures/picture-message.js";
import type { Subscription, ViewerMessage } from "../server/viewer-message.js";

/** A viewer with no page, which confirms nothing unless the test says so. It is closed after its test. */
export class BareViewer {
  readonly socket: WebSocket;
  readonly messages: ServerMessage[] = [];
  readonly pictures: PictureMessage[] = [];

  /** `address` is the console's, with its token. */
  constructor(address: string, options: ClientOptions = {}) {
    const { origin, pathname, hash } = new URL(address);
    this.socket = new WebSocket(
      `${origin.replace("http", "ws")}${pathname}socket`,
      [SUBPROTOCOL, hash.slice(1).replace("=", ".")],
      {
        origin,
        ...options,
      },
    );
    this.socket.on("error", () => {});
    this.socket.on("message", (data: Buffer, binary) => {
      if (binary) this.pictures.push(readPicture(data));
      else this.messages.push(JSON.parse(data.toString()));
    });
    onTestFinished(() => this.socket.terminate());
  }

  static async watching(address: string, ...subscriptions: Subscription[]): Promise<BareViewer> {
    const viewer = new BareViewer(address);
    await once(viewer.socket, "open");
    viewer.send({ type: "view", viewer: `${Math.random()}`, robot: subscriptions[0]?.robot ?? null, subscriptions });
    return viewer;
  }

  send(message: ViewerMessage): void {
    this.socket.send(JSON.stringify(message));
  }

  /** Resolves once all that the server had sent before has come. */
  async catchUp(): Promise<void> {
    const before = this.of("pong").length;
    this.send({ type: "ping", sentAtMs: 0, visible: true });
    while (this.of("pong").length === before) await once(this.socket, "message");
  }

  of<Type extends ServerMessage["type"]>(type: Type): Extract<ServerMessage, { type: Type }>[] {
    return this.messages.filter((message): message is Extract<ServerMessage, { type: Type }> => message.type === type);
  }
}
