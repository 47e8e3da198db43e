import { Command } from "commander";
import { playCommand } from "../recv/play-command.js";

export function recvCommand(): Command {
  return new Command("recv")
    .description("run the operator's end: show the picture and hand over alerts and telemetry")
    .option("--config <FILE>", "a YAML file of these settings; flags win")
    .option("--listen <HOST:PORT>", "0.0.0.0:5600 for IPv4, or [::]:5600 for both IPv4 and IPv6")
    .option("--relay <HOST:PORT>", "meet robots at this relay, in place of --listen or beside it")
    .option("--key <PATH>", "the key file from keygen, or a folder of them for a fleet; SIGHUP reads it again")
    .option("--console [HOST:PORT]", "serve the operator's page, and print its address (default: 127.0.0.1:8600)")
    .option("--console-token-file <FILE>", "keep the console's token here (default: in ~/.local/state/emberlink)")
    .option(
      "--frames-out <FILE>",
      "write the picture, raw, as it changes, to a new file or a FIFO; - for standard output",
    )
    .option("--mark-stale", "for watching --frames-out: hatch strips over 2 s old, and keep writing as they age")
    .option("--robot <NAME>", "the robot that --frames-out writes, --mavlink reaches and the terminal draws")
    .option(
      "--stream <NAME>",
      "the stream that --frames-out writes and the terminal draws (default: the robot's first)",
    )
    .option("--pixel-format <FORMAT>", "of --frames-out: gray, gray16le, rgb24 or yuv420p (default: the source's)")
    .option("--size <WxH>", "of --frames-out (default: the source's)")
    .option("--events <FILE>", "append alerts, telemetry and status as JSON lines; - for standard output")
    .option("--metrics <HOST:PORT>", "serve /metrics here, for Prometheus")
    .option("--record <FILE>", "record all that is shown to this new MCAP file, or to a new one in this folder")
    .option("--socket <PATH>", "serve the events and take commands on this Unix socket")
    .option("--socket-access <WHO>", "who may use the socket: owner (default) or group")
    .option("--state-dir <FOLDER>", "keep stops and open alerts here, or off (default: ~/.local/state/emberlink)")
    .option("--stop-file <FILE>", "also keep stops in this file (default: the socket's path and .stop)")
    .option(
      "--mavlink <udp:HOST:PORT>",
      "send the vehicle's MAVLink to this ground station, and carry its replies back",
    )
    .addHelpText(
      "after",
      `
Examples:
  emberlink recv --listen 0.0.0.0:5600 --key robot.key --console
  emberlink recv --listen 0.0.0.0:5600 --key robot.key --events events.jsonl
  emberlink recv --listen 0.0.0.0:5600 --key keys/ --socket site.sock
  emberlink recv --listen 0.0.0.0:5600 --key robot.key --frames-out - --mark-stale --pixel-format rgb24 --size 640x480 |
    ${playCommand({ width: 640, height: 480, pixelFormat: "rgb24" })}`,
    )
    .action(async (flags: object) => (await import("../recv/run-recv.js")).runRecv({ ...flags }));
}
