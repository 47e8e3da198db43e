import { consoleTransportSettings } from "@emberlink/config";
import { Command } from "commander";
import { TRANSPORT_FLAGS } from "../console/transport-flags.js";
import { addSettingFlags } from "../flags.js";

export function replayCommand(): Command {
  const command = new Command("replay")
    .argument("<FILE>", "a recording from recv --record, whole or cut short")
    .option("--console <HOST:PORT>", "where to serve the page (default: a free port on 127.0.0.1)");
  addSettingFlags(command.optionsGroup("The console's HTTPS and proxy:"), consoleTransportSettings, TRANSPORT_FLAGS);
  return command
    .addHelpText("after", "\nExample:\n  emberlink replay run.mcap")
    .action(async (path: string, flags: object) => (await import("../replay/run-replay.js")).runReplay(path, flags));
}
