import { stat } from "node:fs/promises";
import { type Receiver, readKeys } from "@emberlink/api";
import { listKeys } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import type { Display } from "../terminal/display.js";

/** A fleet's keys, which SIGHUP reads again. */
export class KeyFolder {
  #path: string;
  /** Of the last reading. The limit on files bounds it. */
  #skipped: string[] = [];
  #held = new Map<string, Uint8Array>();

  private constructor(path: string) {
    this.#path = path;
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

  /** Says which keys there are, and gives the function that reads them again. */
  follow(receiver: Receiver, display: Display): (path: string) => Promise<void> {
    this.#report(receiver, "", display);
    return (path) => {
      this.#path = path;
      return this.#apply(receiver, display).catch((error: EmberlinkError) => {
        if (error.code !== "closed") throw error;
      });
    };
  }

  async #apply(receiver: Receiver, display: Display): Promise<void> {
    const held = this.#held;
    try {
      this.#adopt(await this.read(), receiver, display);
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      display.log(error.message);
      // A fault elsewhere in the folder must not keep a revoked robot in, so only a key that is seen to be there stays.
      const listed = await listKeys(this.#path).catch(() => undefined);
      const isListed = ([name, key]: [string, Uint8Array]): boolean =>
        listed?.some((entry) => entry.name === name && Buffer.compare(entry.key, key) === 0) ?? false;
      display.log(listed ? "no keys are added until that is mended" : "every key is revoked until that is mended");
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
