function robotIn(state: unknown): string | null {
  const { robot } = (state ?? {}) as { robot?: unknown };
  return typeof robot === "string" ? robot : null;
}

/** The robot that was chosen from the tiles. It is an entry in the browser's history, so it outlasts a reload and Back returns to the tiles. */
export class ChosenRobot {
  #value = robotIn(history.state);
  readonly #changed: () => void;

  /** `linked` is the robot that the page's address names. */
  constructor(changed: () => void, linked: string | null) {
    this.#changed = changed;
    if (linked !== null) {
      // The address gives the robot up, or a reload of the tiles would choose it again.
      const link = new URLSearchParams(location.hash.slice(1));
      link.delete("robot");
      history.replaceState(null, "", new URL(`#${link}`, location.href));
      history.pushState({ robot: linked }, "");
      this.#value = linked;
    }
    addEventListener("popstate", ({ state }) => this.#show(robotIn(state)));
  }

  get value(): string | null {
    return this.#value;
  }

  set(robot: string | null): void {
    if (robot === this.#value) return;
    if (robot === null) history.back();
    // The tiles also show once the chosen robot has been revoked, and they must stay one step back.
    else if (this.#value === null) history.pushState({ robot }, "");
    else history.replaceState({ robot }, "");
    this.#show(robot);
    if (robot !== null) scrollTo(0, 0);
  }

  #show(robot: string | null): void {
    this.#value = robot;
    this.#changed();
  }
}
