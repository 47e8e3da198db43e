import { EmberlinkError } from "@emberlink/protocol";
import type { BackendControls } from "./backend.js";
import type { ClusterState } from "./state/cluster-state.js";
import type { ConsoleState } from "./state/console-state.js";
import { unlessRefused } from "./unless-refused.js";
import type { Viewer } from "./viewer.js";
import type { ViewerMessage } from "./viewer-message.js";

type Message<Type> = Extract<ViewerMessage, { type: Type }>;

export interface ActionsSetup {
  /** Without them the console is read-only. */
  readonly controls: BackendControls | undefined;
  readonly cluster: ClusterState | undefined;
  state(): ConsoleState;
  /** Converts a time on the hub's clock to the clock of a command's `madeAtMs`. */
  toMonotonicMs(atMs: number): number;
}

/** Carries out what a user may do to a robot without having control of it, and audits it. */
export class RobotActions {
  readonly #setup: ActionsSetup;

  constructor(setup: ActionsSetup) {
    this.#setup = setup;
  }

  /** With `null`, it stops all of the user's robots. */
  stop(viewer: Viewer, robot: string | null): void {
    const { robots } = viewer.user;
    const { cluster } = this.#setup;
    const named = new Set(this.#setup.state().namedRobots);
    // With a single key any name stops the robot, so a name that is not here could stop somebody else's. A cluster stops
    // only the robot of that name, and keeps the stop for one that it has yet to hear of.
    const mayStop = (name: string): boolean => cluster !== undefined || named.size === 0 || named.has(name);
    const own = robots?.filter((name) => (robot ?? name) === name && mayStop(name));
    cluster?.invalidate();
    if (own?.length === 0) throw new EmberlinkError("unknown_robot", "that robot is not at this receiver");
    for (const name of own ?? [robot])
      viewer.audit({ action: "stop", robot: name, id: this.#controls.stop(name ?? undefined) });
  }

  release(viewer: Viewer, { robot, stop, madeAtMs }: Message<"release">): void {
    const id = this.#controls.release(robot, stop, { madeAtMs: this.#setup.toMonotonicMs(madeAtMs) });
    viewer.audit({ action: "release", robot, stop, id });
  }

  acknowledge(viewer: Viewer, { key, entries }: Message<"acknowledge">): void {
    for (const { robot, id, name } of this.#setup.state().alerts.acknowledge(key, entries, viewer.sees)) {
      if (unlessRefused(() => this.#setup.controls?.acknowledge(robot, id)))
        viewer.audit({ action: "acknowledge", robot, id, name });
    }
  }

  async changeStream(viewer: Viewer, { robot, name, change }: Message<"stream">): Promise<void> {
    await this.#controls.setStream(robot, name, change);
    viewer.audit({ action: "stream", robot, name, ...change });
  }

  get #controls(): BackendControls {
    if (this.#setup.controls) return this.#setup.controls;
    throw new EmberlinkError("not_allowed", "this console is read-only");
  }
}
