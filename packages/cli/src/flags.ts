import { documentationOf, snakeCase, Validator } from "@emberlink/config";
import { EmberlinkError } from "@emberlink/protocol";
import { type Command, Option } from "commander";
import type { ZodMiniObject, ZodMiniType } from "zod/mini";

/** The help leaves out these forms, which a flag's placeholder, such as `<FILE>`, already implies. */
const IMPLIED_FORM = /^(a path|a list|true or false|HOST:PORT, such as)/;

/** A flag that may be repeated is in the singular, and its setting is a list. */
const LIST_FLAGS: Readonly<Record<string, string>> = {
  interfaces: "--interface",
  backupInterfaces: "--backup-interface",
  consoleProxies: "--console-proxy",
  consoleEmbedOrigins: "--console-embed-origin",
  foxgloveOrigins: "--foxglove-origin",
  subscribe: "--subscribe",
  videoOut: "--video-out",
};

const validator = new Validator({
  formatKey: flagOf,
  label: (path) => path.filter((part) => typeof part !== "number").join(" "),
});

export function flagOf(key: string): string {
  if (key === "to") return "the receiver's address";
  return LIST_FLAGS[key] ?? `--${snakeCase(key).replaceAll("_", "-")}`;
}

/** The program exits with 2 for such an error. */
export function usageError(message: string): EmberlinkError {
  return new EmberlinkError("bad_option", message);
}

/** Throws the error again. If a file is in the way, its message names `--replace`. */
export function nameReplaceFlag(error: unknown): never {
  if (!(error instanceof EmberlinkError && error.code === "file_exists")) throw error;
  throw new EmberlinkError(error.code, error.message.replace(/ask to replace it$/, "add --replace"));
}

/** Checks flags against the library's own schema. An error names the flag, and not the library's option. */
export function checkFlags<Settings>(schema: ZodMiniType<Settings>, flags: object): Settings {
  return validator.parse(schema, flags);
}

/**
 * Adds flags, such as `--mtu <BYTES>`, whose help comes from the settings of the same names. Commander is not given
 * their defaults, because those would then win over the config file.
 */
export function addSettingFlags(command: Command, settings: ZodMiniObject, flags: readonly string[]): void {
  for (const each of flags) {
    const option = new Option(each);
    const listKey = Object.keys(LIST_FLAGS).find((key) => LIST_FLAGS[key] === option.long);
    if (listKey) {
      option.attributeName = () => listKey;
      option.argParser((entry: string, earlier: string[] = []) => [...earlier, entry]);
    }
    option.description = describeSetting(settings, option.attributeName());
    command.addOption(option);
  }
}

export function describeSetting(settings: ZodMiniObject, key: string): string {
  const { meaning, form = "", default: otherwise } = documentationOf(settings.shape[key]!);
  const notes = [!IMPLIED_FORM.test(form) && form, otherwise && `default: ${otherwise}`].filter(Boolean);
  return notes.length === 0 ? `${meaning}` : `${meaning} (${notes.join("; ")})`;
}
