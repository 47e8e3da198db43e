import { statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { EmberlinkError } from "@emberlink/protocol";
import * as z from "zod/mini";
import { readOptionNumbers } from "../controls/option-numbers.js";
import { readTextFile } from "../files/text-file.js";
import { parseYaml } from "../files/yaml-file.js";
import { snakeCase } from "../schema/validator.js";
import { isSection, readOnOrOff } from "../schema/values.js";
import { commandSettings } from "./settings.js";

const MAX_FILE_BYTES = 2 ** 20;
/** Twice the size of a file that sets every key for the largest number of names. */
const MAX_TOKENS = 50_000;
const PATH_KEYS = [
  "key",
  "token",
  "socket",
  "stateDir",
  "stopFile",
  "share",
  "inbox",
  "source",
  "fallback",
  "events",
  "framesOut",
  "record",
  "consoleTokenFile",
  "consoleCert",
  "consoleKey",
  "natsCreds",
  "natsCa",
  "natsCert",
  "natsKey",
] as const;
const MAY_BE_OFF: readonly (typeof PATH_KEYS)[number][] = ["stateDir", "share", "inbox"];
/** Standard input or output, the built-in source, and URLs. */
const NOT_A_PATH = /^(-$|walkthrough$|[a-z][a-z\d+.-]+:\/\/)/i;

export type CommandName = keyof typeof commandSettings;
export type Options = Readonly<Record<string, unknown>>;

/** Returns the file's values, checked but unconverted, under the library's keys. Throws a "bad_option" error. */
export function readConfigFile(path: string, command: CommandName): Options {
  // A pipe would read as empty the second time, and a reload would then take every rule away.
  if (isSpecial(path)) {
    throw new EmberlinkError(
      "bad_option",
      `cannot read ${path}: settings must be in an ordinary file within the limit of 1 MiB, to be read again`,
    );
  }
  return parseConfig(readTextFile(path, MAX_FILE_BYTES), path, command);
}

/** Relative paths in the text count from the folder of `path`, which also appears in messages. */
export function parseConfig(text: string, path: string, command: CommandName): Options {
  const { value, validator } = parseYaml(text, path, {
    what: "a config file",
    scalars: "text",
    maxTokens: MAX_TOKENS,
    prepare: readOptionNumbers,
  });
  const other = command === "send" ? "recv" : "send";
  const misplaced = Object.keys(isSection(value) ? value : {}).find(
    (key) => hasKey(other, key) && !hasKey(command, key),
  );
  if (misplaced) throw validator.error([misplaced], `is a setting of ${other}, not of ${command}`);

  const schema: z.ZodMiniObject = commandSettings[command];
  const options = validator.normalize(schema, value ?? {});
  // A required setting may be missing here, because a flag can supply it.
  validator.parse(z.partial(schema), options);
  return withPathsFrom(dirname(path), options as Options);
}

/** `key` is in snake_case. */
export function hasKey(command: CommandName, key: string): boolean {
  return Object.keys(commandSettings[command].shape).map(snakeCase).includes(key);
}

function isSpecial(path: string): boolean {
  try {
    const stats = statSync(path);
    return !stats.isFile() && !stats.isDirectory();
  } catch {
    // The read that follows reports the reason.
    return false;
  }
}

/** Resolves relative paths, because a service's working folder is seldom where its files are. */
function withPathsFrom(folder: string, options: Options): Options {
  const placed = PATH_KEYS.flatMap((key) => {
    const path = (options[key] as string | undefined)?.trim();
    const off = MAY_BE_OFF.includes(key) && readOnOrOff(path) === false;
    return path === undefined || off
      ? []
      : [[key, NOT_A_PATH.test(path) || isAbsolute(path) ? path : join(folder, path)]];
  });
  const streams = Object.entries(options.streams ?? {}).map(([name, stream]) => [name, withPathsFrom(folder, stream)]);
  return {
    ...options,
    ...Object.fromEntries(placed),
    ...(streams.length > 0 && { streams: Object.fromEntries(streams) }),
  };
}
