import { recvCommandSettings } from "@emberlink/config";
import { Command } from "commander";
import { TRANSPORT_FLAGS } from "../console/transport-flags.js";
import { addSettingFlags } from "../flags.js";
import { playCommand } from "../recv/play-command.js";

export function recvCommand(): Command {
  const command = new Command("recv").option("--config <FILE>", "a YAML file of these settings; flags win");
  const add = (...flags: string[]): void => addSettingFlags(command, recvCommandSettings, flags);
  add("--listen <HOST:PORT>", "--relay <HOST:PORT>", "--key <PATH>", "--state-dir <FOLDER>", "--stop-file <FILE>");
  command.optionsGroup("Outputs:");
  add("--console [HOST:PORT]", "--console-token-file <FILE>", "--events <FILE>", "--record <FILE>");
  add("--console-embed-origin <URL>");
  add("--socket <PATH>", "--socket-access <WHO>", "--metrics <HOST:PORT>", "--mavlink <udp:HOST:PORT>");
  add("--foxglove [HOST:PORT]", "--foxglove-origin <URL>", "--subscribe <TOPIC>", "--video-out <URL>");
  add("--webhook <URL>");
  command.optionsGroup("The console's HTTPS and proxy:");
  add(...TRANSPORT_FLAGS);
  command.optionsGroup("Several receivers:");
  add("--nats <URL>", "--nats-name <NAME>", "--nats-commands", "--nats-creds <FILE>");
  add("--nats-ca <FILE>", "--nats-cert <FILE>", "--nats-key <FILE>", "--nats-replicas <COUNT>");
  command.optionsGroup("Frames:");
  add("--frames-out <FILE>", "--mark-stale", "--robot <NAME>", "--stream <NAME>");
  add("--pixel-format <FORMAT>", "--size <WxH>");
  return command
    .addHelpText(
      "after",
      `
Examples:
  emberlink recv --listen 0.0.0.0:5600 --key robot.key --console
  emberlink recv --listen 0.0.0.0:5600 --key robot.key --events events.jsonl
  emberlink recv --listen 0.0.0.0:5600 --key robot.key --foxglove --record run.mcap --subscribe scan
  emberlink recv --listen 0.0.0.0:5600 --key robot.key --video-out rtp://127.0.0.1:5000
  emberlink recv --listen 0.0.0.0:5600 --key keys/ --socket operator.sock
  emberlink recv --listen 0.0.0.0:5600 --key keys/ --console --nats nats://127.0.0.1:4222
  emberlink recv --listen 0.0.0.0:5600 --key robot.key --frames-out - --mark-stale --pixel-format rgb24 --size 640x480 |
    ${playCommand({ width: 640, height: 480, pixelFormat: "rgb24" })}`,
    )
    .action(async (flags: object) => (await import("../recv/run-recv.js")).runRecv({ ...flags }));
}
