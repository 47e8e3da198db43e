import { Command } from "commander";

const run = (): Promise<typeof import("../files/run-files.js")> => import("../files/run-files.js");

function transferCommand(name: string, ...examples: string[]): Command {
  const lines = examples.map((example) => `\n  emberlink ${name} ${example}`);
  return new Command(name)
    .requiredOption("--socket <PATH>", "the socket of a running recv")
    .option("--robot <ROBOT>", "the robot, if the receiver has several")
    .addHelpText("after", `\nExamples:${lines.join("")}`);
}

export function lsCommand(): Command {
  return transferCommand("ls", "--socket operator.sock", "logs --socket operator.sock --robot rover --json")
    .argument("[FOLDER]", "a folder within the robot's --share")
    .option("--json", "print the list as JSON, in place of a table")
    .action(async (folder, flags) => (await run()).runLs(folder, flags));
}

export function getCommand(): Command {
  return transferCommand("get", "logs/run.bag run.bag --socket operator.sock", "map.pgm . --socket operator.sock")
    .argument("<NAME>", "a file within the robot's --share")
    .argument("<LOCAL>", "the file to write, or a folder; an existing file is replaced only by a whole copy")
    .action(async (name, local, flags) => (await run()).runGet(name, local, flags));
}

export function putCommand(): Command {
  return transferCommand(
    "put",
    "plan.json plan.json --socket operator.sock",
    "map.pgm maps/ --socket operator.sock --replace",
  )
    .argument("<LOCAL>", "the file to send")
    .argument("<NAME>", "its name within the robot's --inbox, or a folder there if it ends in a slash")
    .option("--replace", "replace a file of that name")
    .action(async (local, name, flags) => (await run()).runPut(local, name, flags));
}

export function snapshotCommand(): Command {
  return transferCommand(
    "snapshot",
    "photo.png --socket operator.sock",
    "heat.raw --socket operator.sock --stream thermal",
  )
    .argument("<LOCAL>", "the new file to write: .png, or .raw for the frame's own bytes")
    .option("--stream <NAME>", "the stream, which may be paused (default: the robot's first)")
    .option("--replace", "replace a file of that name")
    .option("--json", "print the frame's size, format and ages as JSON")
    .action(async (local, flags) => (await run()).runSnapshot(local, flags));
}
