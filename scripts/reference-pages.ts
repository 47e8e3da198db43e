// The tables of the reference for flags and settings, built from the command definitions and the settings schema.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { commandSettings, documentationOf, type Schema, snakeCase, structureOf } from "@emberlink/config";
import type { Command, Option } from "commander";
import { COMMANDS } from "../packages/cli/src/commands/index.js";

/** Each page is ordinary Markdown, except between a pair of these marks. */
const GENERATED = /(?<=<!-- generated: (\w+) -->\n).*?(?=<!-- end -->)/gs;
const PAGES = ["flags", "settings"].map((name) => new URL(`../docs/reference/${name}.md`, import.meta.url));

const REMARKS: Readonly<Record<string, string>> = {
  send: "It needs `--key`, and either the receiver's address or `--relay`.",
  recv: "It needs `--key`, and `--listen` or `--relay`.",
  relay: "It needs `--listen` and `--token`.",
  doctor: "It takes the arguments and flags of `send` or of `recv`, and this one.",
};

/** Returns the current text of each page, by its path. */
export async function referencePages(): Promise<Map<string, string>> {
  const commands = new Map<string, Command>();
  for (const [name, { description, load }] of Object.entries(COMMANDS))
    commands.set(name, (await load(() => {})).description(description));
  const parts: Record<string, string[]> = { flags: [...commands.values()].flatMap(flags), ...settings(commands) };
  const fill = (text: string): string => text.replace(GENERATED, (_, name) => `\n${parts[name]!.join("\n\n")}\n\n`);
  return new Map(PAGES.map((page) => [fileURLToPath(page), fill(readFileSync(page, "utf8"))]));
}

function flags(command: Command): string[] {
  const name = [command.parent?.name() ?? [], command.name()].flat().join(" ");
  if (name === "user") return command.commands.flatMap(flags);
  // The other flags of `doctor` are those of `send` and `recv`.
  const options = name === "doctor" ? command.commands[0]!.options.slice(0, 1) : command.options;
  const rows = [
    ...command.registeredArguments.map((argument) => [code(argument.name()), argument.description]),
    ...options.map((option) => [code(option.flags.replace(/[<>]/g, "")), describe(option)]),
  ];
  return [
    `## ${name}`,
    `${code(`emberlink ${name} ${command.usage()}`)}: ${command.description()}. ${REMARKS[name] ?? ""}`.trim(),
    table(["Argument", "Meaning"], rows),
  ];
}

function describe({ description, argChoices, defaultValue }: Option): string {
  const note = argChoices ? `one of ${argChoices.join(", ")}` : defaultValue && `default: ${defaultValue}`;
  return note ? `${description} (${note})` : description;
}

function settings(commands: ReadonlyMap<string, Command>): Record<string, string[]> {
  const hasFlag = (name: string, key: string): boolean =>
    commands.get(name)!.options.some((option) => option.attributeName() === key);
  const keyList = (keys: readonly string[]): string => keys.map((key) => code(snakeCase(key))).join(", ");
  const flagKeys = Object.entries(commandSettings).map(([name, { shape }]) => {
    const keys = Object.keys(shape).filter((key) => key === "to" || hasFlag(name, key));
    return [`[${code(name)}](flags.md#${name})`, keyList(keys)];
  });

  const { to: _, streams, encoders, ...rest } = commandSettings.send.shape;
  const streamKeys = leaves(streams, ["streams"]);
  const asFlag = streamKeys.filter(({ key }) => key !== "codec" && key !== "encoder" && hasFlag("send", key));
  const rules = Object.entries(rest).flatMap(([key, schema]) => (hasFlag("send", key) ? [] : leaves(schema, [key])));
  return {
    keys: [table(["Command", "Keys"], flagKeys)],
    interfaces: [keyTable(leaves(entryOf(rest.interfaces), []))],
    streams: [
      `These keys under \`streams.NAME\` are as the flags of \`send\`: ${keyList(asFlag.map(({ key }) => key))}.`,
      keyTable(streamKeys.filter((leaf) => !asFlag.includes(leaf))),
    ],
    encoders: [keyTable(leaves(encoders, ["encoders"]))],
    rules: [keyTable(rules)],
  };
}

interface Leaf {
  readonly key: string;
  readonly path: readonly string[];
  readonly schema: Schema;
}

function leaves(schema: Schema, path: readonly string[]): Leaf[] {
  const structure = structureOf(schema);
  if (structure.kind === "value") return [{ key: path.at(-1)!, path, schema }];
  if (structure.kind === "list") return leaves(structure.entry, path.with(-1, `${path.at(-1)}[]`));
  if (structure.kind !== "keys") return leaves(structure.entry, [...path, "NAME"]);
  return Object.entries(structure.shape).flatMap(([key, inner]) => leaves(inner, [...path, key]));
}

function entryOf(list: Schema): Schema {
  const structure = structureOf(list);
  if (structure.kind !== "list") throw new Error("the setting is not a list");
  return structure.entry;
}

function keyTable(keys: readonly Leaf[]): string {
  const rows = keys.map(({ path, schema }) => {
    const { meaning, form, default: otherwise = "" } = documentationOf(schema);
    if (!meaning || !form) throw new Error(`the setting ${path.join(".")} is not documented`);
    return [code(path.map((key) => (key === "NAME" ? key : snakeCase(key))).join(".")), meaning, form, otherwise];
  });
  return table(["Key", "Meaning", "Values", "Default"], rows);
}

function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string => `| ${cells.map(withCodeSpans).join(" | ")} |`;
  return [line(headings), `|${"---|".repeat(headings.length)}`, ...rows.map(line)].join("\n");
}

/** Help text is plain, so flags, keys and paths in it are marked as code here. */
function withCodeSpans(cell: string): string {
  const codeWord = /(?<=^|[ (])(?:--[a-z-]+|[a-z]+(?:_[a-z]+)+|~?\/[\w./]+|\[[\w:]+\](?::\d+)?|-(?= ))/g;
  return cell.includes("`") ? cell : cell.replace(codeWord, code);
}

function code(text: string): string {
  return `\`${text}\``;
}
