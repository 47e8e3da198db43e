import { stat } from "node:fs/promises";
import { type Receiver, readKeys } from "@emberlink/api";
import { listKeys } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import type { Display } from "../terminal/display.js";

/** A fleet's keys, which SIGHUP reads again. */
export class KeyFolder {
  readonly #path: string;
  /** Of the last reading. The limit on files bounds it. */
  #skipped: string[] = [];
  #held = new Map<string, Uint8Array>();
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

  async read(): Promise<Map<string, Uint8Array>> {
    this.#skipped = [];
    this.#held = await readKeys(this.#path, { onSkip: (reason) => this.#skipped.push(reason) });
    return this.#held;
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
    const held = this.#held;
    try {
      this.#adopt(await this.read(), receiver, display);
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      display.log(error.message);
      // A fault elsewhere in the folder must not keep a revoked robot in.
      const listed = await listKeys(this.#path).catch(() => undefined);
      const isListed = ([name, key]: [string, Uint8Array]): boolean =>
        listed?.some((entry) => entry.name === name && Buffer.compare(entry.key, key) === 0) ?? true;
      display.log(listed ? "no keys are added until that is mended" : "keys not reloaded, and none revoked");
      this.#adopt(new Map([...held].filter(isListed)), receiver, display);
    }
  }

  #adopt(keys: Map<string, Uint8Array>, receiver: Receiver, display: Display): void {
    const changes = Object.entries(receiver.setKeys(keys)) as [string, string[]][];
    this.#held = keys;
    const words = changes.map(([change, names]) => (names.length > 0 ? `; ${change} ${names.join(", ")}` : ""));
    this.#report(receiver, words.join("") || "; no change", display);
  }

  #report({ robots }: Receiver, changes: string, display: Display): void {
    for (const reason of this.#skipped) display.log(`left out: ${reason}`);
    const advice = robots.length === 0 ? "; add key files and send SIGHUP" : "";
    display.log(`${robots.length} ${robots.length === 1 ? "key" : "keys"} in ${this.#path}${changes}${advice}`);
  }
}
