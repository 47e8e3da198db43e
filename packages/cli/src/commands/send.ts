import { Command } from "commander";

export function sendCommand(): Command {
  return new Command("send")
    .description("run the robot's end: send frames, alerts and telemetry")
    .argument("[HOST:PORT]", "the receiver; an IPv6 address goes in brackets")
    .option("--config <FILE>", "a YAML file of these settings and the robot's rules; flags win, and SIGHUP reloads it")
    .option("--key <FILE>", "the key file from keygen; SIGHUP reads it again")
    .option("--relay <HOST:PORT>", "meet the receiver at this relay, in place of calling its address")
    .option("--name <ROBOT>", "what the receiver calls this robot (default: the host's name)")
    .option("--socket <PATH>", "talk to the robot's programs in JSON lines on this Unix socket")
    .option("--socket-access <WHO>", "who may use the socket: owner (default) or group")
    .option("--state-dir <FOLDER>", "keep the stop and pending alerts here, or off (default: ~/.local/state/emberlink)")
    .option("--stop-file <FILE>", "also keep a stop in this file (default: the socket's path and .stop)")
    .option("--metrics <HOST:PORT>", "serve /metrics here, for Prometheus")
    .option("--mavlink <udp:HOST:PORT>", "listen here for the autopilot or its router; udp:PORT is on loopback")
    .option("--mavlink-stop <ACTION>", "what a stop tells the autopilot: hold (default), land, return or none")
    .optionsGroup("Frames:")
    .option("--source <SOURCE>", "walkthrough, - for standard input, a file, a folder, /dev/videoN or a URL")
    .option(
      "--stream <NAME=SOURCE>",
      "a further camera, and may be repeated; a --config file can give each its own settings",
      (stream: string, earlier: string[] = []) => [...earlier, stream],
    )
    .option("--size <WxH>", "the size of raw frames (Y4M states its own), or what to scale images and video to")
    .option("--pixel-format <FORMAT>", "gray, gray16le, rgb24, bgr24, rgba, bgra, yuv420p, nv12 or yuyv422")
    .option("--stride <BYTES>", "the length of a row of raw frames, with its padding")
    .option("--fps <N>", "the rate at which a file or folder plays")
    .option("--loop", "repeat a file or folder")
    .option("--source-latency-ms <MS>", "the camera's own delay, which is added to each frame's age")
    .option("--codec <NAME>", "ember, raw or webp (default: ember)")
    .optionsGroup("Thermal cameras:")
    .option("--thermal-units <UNITS>", "what 16-bit values are: counts (default) or centikelvin")
    .option("--telemetry-rows <N>", "how many rows are not pixels (default: a Lepton's, known by its size)")
    .option("--alert-above <VALUE>", "raise an alert for any pixel above this: 50C, 122F, 323K or bare counts")
    .optionsGroup("Link:")
    .option("--ladder <NAME>", "the rates to choose from: wide (default) or classic")
    .option("--mtu <BYTES>", "the largest IP packet that the path carries, if that is under 1280")
    .option("--rung <N>", "turn the controller off and keep to N strips a second, for experiments")
    .addHelpText(
      "after",
      `
Examples:
  emberlink send base.example.org:5600 --key robot.key --source walkthrough --alert-above 50C
  emberlink send 192.0.2.7:5600 --key robot.key --source /dev/video0 --socket robot.sock
  emberlink send 192.0.2.7:5600 --key robot.key --stream front=/dev/video0 --stream rear=/dev/video2
  emberlink send --config robot.yaml`,
    )
    .action(async (to: string | undefined, flags: object) =>
      (await import("../send/run-send.js")).runSend({ ...flags, to }),
    );
}
