import { sendCommandSettings } from "@emberlink/config";
import { Command } from "commander";
import { addSettingFlags, describeSetting } from "../flags.js";

export function sendCommand(): Command {
  const command = new Command("send")
    .argument("[HOST:PORT]", describeSetting(sendCommandSettings, "to"))
    .option("--config <FILE>", "a YAML file of these settings and the robot's rules; flags win, and SIGHUP reloads it");
  const add = (...flags: string[]): void => addSettingFlags(command, sendCommandSettings, flags);
  add("--key <FILE>", "--relay <HOST:PORT>", "--name <ROBOT>", "--socket <PATH>", "--socket-access <WHO>");
  add("--state-dir <FOLDER>", "--stop-file <FILE>", "--metrics <HOST:PORT>");
  add("--mavlink <udp:HOST:PORT>", "--mavlink-stop <ACTION>");
  command.optionsGroup("Frames:");
  add("--source <SOURCE>");
  command.option(
    "--stream <NAME=SOURCE>",
    "a further camera, and may be repeated; a --config file can give each its own settings",
    (stream: string, earlier: string[] = []) => [...earlier, stream],
  );
  add("--size <WxH>", "--pixel-format <FORMAT>", "--stride <BYTES>", "--fps <N>", "--loop");
  add("--source-latency-ms <MS>", "--codec <NAME>", "--fallback <SOURCE>", "--encoder <NAME>", "--depth");
  command.optionsGroup("Thermal cameras:");
  add("--thermal-units <UNITS>", "--telemetry-rows <N>", "--alert-above <VALUE>");
  command.optionsGroup("Files:");
  add("--share <FOLDER>", "--inbox <FOLDER>");
  command.optionsGroup("Link:");
  add("--interface <NAME>", "--backup-interface <NAME>", "--max-kbps <N>");
  add("--ladder <NAME>", "--mtu <BYTES>", "--rung <N>");
  return command
    .addHelpText(
      "after",
      `
Examples:
  emberlink send base.example.org:5600 --key robot.key --source walkthrough --alert-above 50C
  emberlink send 192.0.2.7:5600 --key robot.key --source /dev/video0 --socket robot.sock
  emberlink send 192.0.2.7:5600 --key robot.key --stream front=/dev/video0 --stream rear=/dev/video2
  emberlink send 192.0.2.7:5600 --key robot.key --source /dev/video0 --interface wlan0 --backup-interface wwan0
  emberlink send 192.0.2.7:5600 --key robot.key --source rtsp://192.0.2.64/main --codec copy
  emberlink send 192.0.2.7:5600,198.51.100.7:5600 --key robot.key --source /dev/video0
  emberlink send --config robot.yaml`,
    )
    .action(async (to: string | undefined, flags: object) =>
      (await import("../send/run-send.js")).runSend({ ...flags, to }),
    );
}
