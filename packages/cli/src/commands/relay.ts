import { Command } from "commander";

export function relayCommand(): Command {
  return new Command("relay")
    .description("pass datagrams between robots and receivers that are both behind NAT")
    .option("--config <FILE>", "a YAML file of these settings; flags win")
    .option("--listen <HOST:PORT>", "0.0.0.0:5600 for IPv4, or [::]:5600 for both IPv4 and IPv6")
    .option("--token <PATH>", "a file from the token command, or a folder of them; SIGHUP reads it again")
    .addHelpText(
      "after",
      `
Examples:
  emberlink relay --listen 0.0.0.0:5600 --token robot.token
  emberlink relay --listen [::]:5600 --token tokens/

Then give both send and recv --relay HOST:PORT.`,
    )
    .action(async (flags: object) => (await import("../relay/run-relay.js")).runRelay({ ...flags }));
}
