import { stat } from "node:fs/promises";
import { type Receiver, readKeys } from "@emberlink/api";
import { EmberlinkError } from "@emberlink/protocol";
import type { Display } from "../terminal/display.js";

/** A fleet's keys, which SIGHUP reads again. */
export class KeyFolder {
  readonly #path: string;
  /** Of the last reading. The limit on files bounds it. */
  #skipped: string[] = [];
  #reloadWanted = false;
  #reload: (() => void) | undefined;

  private constructor(path: string) {
    this.#path = path;
    process.on("SIGHUP", () => {
      this.#reloadWanted = true;
      this.#reload?.();
    });
  }

  /** Gives `undefined` unless `path` is a folder. */
  static async at(path: string): Promise<KeyFolder | undefined> {
    const stats = await stat(path).catch(() => undefined);
    return stats?.isDirectory() ? new KeyFolder(path) : undefined;
  }

  read(): Promise<Map<string, Uint8Array>> {
    this.#skipped = [];
    return readKeys(this.#path, { onSkip: (reason) => this.#skipped.push(reason) });
  }

  /** From now on SIGHUP changes the receiver's keys. One that came while the command was starting does so now. */
  follow(receiver: Receiver, display: Display, stopped: AbortSignal): void {
    this.#report(receiver, "", display);
    // One reading at a time, or a slow one could bring back a key that a later one had revoked.
    let reading = Promise.resolve();
    this.#reload = (): void => {
      reading = reading.then(() =>
        this.#reloadWanted && !stopped.aborted ? this.#apply(receiver, display) : undefined,
      );
    };
    this.#reload();
  }

  async #apply(receiver: Receiver, display: Display): Promise<void> {
    this.#reloadWanted = false;
    try {
      const changes = Object.entries(receiver.setKeys(await this.read())) as [string, string[]][];
      const words = changes.map(([change, names]) => (names.length > 0 ? `; ${change} ${names.join(", ")}` : ""));
      this.#report(receiver, words.join("") || "; no change", display);
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      display.log(error.message);
      display.log("keys not reloaded, and none revoked; keeping the previous ones");
    }
  }

  #report({ robots }: Receiver, changes: string, display: Display): void {
    for (const reason of this.#skipped) display.log(`left out: ${reason}`);
    const advice = robots.length === 0 ? "; add key files and send SIGHUP" : "";
    display.log(`${robots.length} ${robots.length === 1 ? "key" : "keys"} in ${this.#path}${changes}${advice}`);
  }
}
