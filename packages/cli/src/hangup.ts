/** Acts on SIGHUP. One that comes while the command is starting is remembered. */
export class Hangups {
  #wanted = false;
  #act: (() => void) | undefined;

  constructor() {
    process.on("SIGHUP", () => {
      this.#wanted = true;
      this.#act?.();
    });
  }

  /** One reload runs at a time, or a slow one could bring back a key that a later one had revoked. */
  follow(reload: () => void | Promise<void>, stopped: AbortSignal): void {
    let reloading = Promise.resolve();
    const run = (): void | Promise<void> => {
      if (!this.#wanted || stopped.aborted) return;
      this.#wanted = false;
      return reload();
    };
    this.#act = (): void => {
      reloading = reloading.then(run);
    };
    this.#act();
  }
}
