import { Command } from "commander";

const run = (): Promise<typeof import("../user/run-user.js")> => import("../user/run-user.js");

export function userCommand(): Command {
  const user = new Command("user").addHelpText(
    "after",
    `
Examples:
  emberlink user add ana --role admin
  emberlink user add customer --role viewer --robot rover --expires 2h
  emberlink user list
  emberlink user remove customer`,
  );
  const subcommand = (name: string, description: string): Command =>
    user
      .command(name)
      .description(description)
      .option("--state-dir <FOLDER>", "the state folder of recv (default: ~/.local/state/emberlink)")
      .option("--config <FILE>", "the config file of recv, for its state_dir");
  subcommand("add", "add a user, and print their sign-in link")
    .argument("<NAME>", "the name that the page and the audit log show")
    .requiredOption("--role <ROLE>", "viewer, driver or admin")
    .option(
      "--robot <NAME>",
      "a robot that the user may see, and may be repeated (default: all)",
      (name: string, earlier: string[] = []) => [...earlier, name],
    )
    .option("--expires <WHEN>", "a span such as 90m, 8h or 7d, or a time such as 2027-03-01T18:00 (default: never)")
    .option("--url <URL>", "the console's address in the link (default: where it was last served)")
    .action(async (name, flags) => (await run()).runUserAdd(name, flags));
  subcommand("list", "list the users")
    .option("--json", "print the list as JSON, in place of a table")
    .action(async (flags) => (await run()).runUserList(flags));
  subcommand("remove", "remove a user, and close their pages")
    .argument("<NAME>", "the user's name")
    .action(async (name, flags) => (await run()).runUserRemove(name, flags));
  return user;
}
