import { readFileSync } from "node:fs";
import { recvCommandSettings, relayCommandSettings, sendCommandSettings, snakeCase } from "@emberlink/config";
import { expect, test } from "vitest";
import { COMMANDS } from "../packages/cli/src/commands/index.js";
import { referencePages } from "./reference-pages.js";

const pages = await referencePages();
const [flagsPage, settingsPage] = pages.values();
const section = (name) => flagsPage.split(`\n## ${name}\n`)[1].split("\n## ")[0];

test.each([...pages.keys()])("%s is current; if not, run npm run reference", (path) => {
  expect(readFileSync(path, "utf8")).toBe(pages.get(path));
});

test.each(Object.keys(COMMANDS))("the reference has every flag in the help of %s", async (name) => {
  const command = await COMMANDS[name].load(() => {});
  const own = name === "doctor" ? [] : command.options;
  for (const { long } of own) expect(section(name)).toContain(`| \`${long}`);
  for (const subcommand of command.commands.filter((each) => each.options.length > 0)) {
    const text =
      name === "doctor" ? section(name) + section(subcommand.name()) : section(`${name} ${subcommand.name()}`);
    for (const { long } of subcommand.options) expect(text).toContain(`| \`${long}`);
  }
});

test("the reference has every key of each config file", () => {
  const keys = [sendCommandSettings, recvCommandSettings, relayCommandSettings].flatMap(({ shape }) =>
    Object.keys(shape),
  );
  for (const key of keys) expect(settingsPage).toMatch(RegExp(`\`${snakeCase(key)}[.\`]`));
});
