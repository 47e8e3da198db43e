import { type Receiver, readKeys } from "@emberlink/api";
import { listKeys } from "@emberlink/link";
import {
  bothKeys,
  EmberlinkError,
  includesKey,
  type Key,
  sameKey,
  withFormerIds,
  withOldKey,
} from "@emberlink/protocol";
import { describeFolder } from "../lifecycle/key-reload.js";
import type { Display } from "../terminal/display.js";

/** A fleet's keys, which SIGHUP reads again. */
export class KeyFolder {
  #path: string;
  /** Why files were skipped in the last reading. The limit on files bounds it. */
  #skipped: string[] = [];
  #held = new Map<string, Key>();

  constructor(path: string) {
    this.#path = path;
  }

  async read(): Promise<Map<string, Key>> {
    this.#skipped = [];
    this.#held = await readKeys(this.#path, { onSkip: (reason) => this.#skipped.push(reason) });
    return this.#held;
  }

  /** Logs which keys there are, and returns a function that reads them again. */
  follow(receiver: Receiver, display: Display): (path: string) => Promise<void> {
    this.#report(receiver, display);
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
      this.#adopt(await this.read(), held, receiver, display);
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      display.log(error.message);
      // A fault elsewhere in the folder must not keep a revoked robot in, so only a key that is seen to be there stays.
      const listed = await listKeys(this.#path).catch(() => undefined);
      const stillListed = ([name, both]: [string, Key]): [string, Key][] => {
        const [key, old] = bothKeys(both).filter((each) =>
          listed?.some((entry) => entry.name === name && includesKey(entry.key, each)),
        );
        return key ? [[name, withFormerIds(withOldKey(key, old), both.formerIds)]] : [];
      };
      display.log(listed ? "no keys are added until that is mended" : "every key is revoked until that is mended");
      this.#adopt(new Map([...held].flatMap(stillListed)), held, receiver, display);
    }
  }

  #adopt(keys: Map<string, Key>, before: Map<string, Key>, receiver: Receiver, display: Display): void {
    const changes = receiver.setKeys(keys);
    const changed = [...keys].filter(
      ([name, key]) => !changes.added.includes(name) && !sameKey(key, before.get(name)!),
    );
    this.#held = keys;
    this.#report(receiver, display, { ...changes, changed: changed.map(([name]) => name) });
  }

  #report({ robots }: Receiver, display: Display, changes?: object): void {
    for (const reason of this.#skipped) display.log(`left out: ${reason}`);
    display.log(describeFolder("key", robots.length, this.#path, changes));
  }
}
