import { type CommandName, type Options, readConfigFile, snakeCase } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import { flagOf } from "./flags.js";
import type { Display } from "./terminal/display.js";

/** What a running command can take over from its file. */
export interface Reloadable {
  readonly keys: readonly string[];
  /** Takes all or nothing, and throws an `EmberlinkError` for nothing. */
  apply(options: Options): void;
}

/** A command's flags, laid over its `--config` file. */
export class Configuration {
  /** As the command started. */
  readonly options: Options;
  readonly #command: CommandName;
  readonly #path: string | undefined;
  readonly #flags: Options;
  #reload: (() => void) | undefined;
  #reloadWanted = false;

  constructor(command: CommandName, { config, ...flags }: Options) {
    this.#command = command;
    this.#path = config as string | undefined;
    this.#flags = Object.fromEntries(Object.entries(flags).filter(([, value]) => value !== undefined));
    this.options = this.#read();
    process.on("SIGHUP", () => {
      this.#reloadWanted = true;
      this.#reload?.();
    });
  }

  require(...keys: readonly string[]): void {
    const missing = keys.find((key) => this.options[key] === undefined);
    if (missing === undefined) return;
    throw new EmberlinkError(
      "bad_option",
      `${flagOf(missing)} is missing; give it on the command line, or as "${missing}" in a --config file`,
    );
  }

  /** From now on SIGHUP reads the file again. One that came while the command was starting does so now. */
  follow(reloadable: Reloadable, display: Display): void {
    if (this.#path === undefined) return;
    this.#reload = (): void => {
      for (const message of this.#tryReload(reloadable)) display.log(message);
    };
    if (this.#reloadWanted) this.#reload();
  }

  #read(): Options {
    return { ...(this.#path === undefined ? {} : readConfigFile(this.#path, this.#command)), ...this.#flags };
  }

  /** Gives what to tell the user. */
  #tryReload({ keys, apply }: Reloadable): string[] {
    try {
      const options = this.#read();
      apply(Object.fromEntries(keys.map((key) => [key, options[key]])));
      const fixed = Object.keys({ ...this.options, ...options }).filter((key) => !keys.includes(key));
      const changed = fixed.filter((key) => JSON.stringify(options[key]) !== JSON.stringify(this.options[key]));
      const rest = changed.length > 0 ? `, but it takes a restart to change ${changed.map(snakeCase).join(", ")}` : "";
      return [`reloaded ${this.#path}${rest}`];
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      return [error.message, "not reloaded; keeping the previous settings"];
    }
  }
}

/** Whoever can stop a robot through a socket should find it still stopped after a restart. */
export function stopFileFor({ stopFile, socket }: { stopFile?: string; socket?: string }): string | undefined {
  return stopFile ?? (socket === undefined ? undefined : `${socket}.stop`);
}
