import { EventEmitter } from "node:events";
import { type Receiver, type RobotSession, registryOf, type StatusEvent } from "@emberlink/link";

/** This receiver's robots by name, each with its last status. */
export class LocalRobots extends EventEmitter<{ added: [robot: string]; up: [robot: string]; lost: [robot: string] }> {
  readonly #receiver: Receiver;
  readonly #statuses = new WeakMap<RobotSession, StatusEvent>();

  constructor(receiver: Receiver) {
    super();
    this.#receiver = receiver;
    receiver.on("status", this.#handleStatus);
  }

  get names(): string[] {
    return registryOf(this.#receiver).sessions.flatMap((session) => nameOf(session) ?? []);
  }

  /** Unlike the receiver's own methods, it does not take any name for the robot of a single key. */
  session(robot: string): RobotSession | undefined {
    const registry = registryOf(this.#receiver);
    const session = registry.sole ?? registry.find(robot);
    return session && nameOf(session) === robot ? session : undefined;
  }

  status(robot: string): StatusEvent | undefined {
    const session = this.session(robot);
    return session && this.#statuses.get(session);
  }

  isUp(robot: string): boolean {
    return this.status(robot)?.link === "up";
  }

  close(): void {
    this.#receiver.off("status", this.#handleStatus);
  }

  readonly #handleStatus = (status: StatusEvent): void => {
    const { robot, link } = status;
    const session = robot === null ? undefined : this.session(robot);
    if (robot === null || !session) return;
    const last = this.#statuses.get(session);
    this.#statuses.set(session, status);
    const isNew = last?.robot !== robot;
    if (isNew) this.emit("added", robot);
    if (link === "up" && (isNew || last.link !== "up")) this.emit("up", robot);
    if (link !== "up" && last?.link === "up") this.emit("lost", robot);
  };
}

/** Until the robot of a single key has connected, it goes by the name that it had in an earlier run. */
function nameOf(session: RobotSession): string | undefined {
  return session.robot ?? session.state.robot;
}
