import type { Command } from "commander";

export interface CommandEntry {
  readonly description: string;
  /** `fail` sets the exit code to 1, for a command that completes with a negative result. */
  load(fail: () => void): Promise<Command>;
}

/** Each command is loaded on demand, because the settings schema that describes its flags takes time to load. */
export const COMMANDS: Readonly<Record<string, CommandEntry>> = {
  keygen: {
    description: "make the key that a robot and its receiver share",
    load: async () => (await import("./keygen.js")).keygenCommand(),
  },
  send: {
    description: "run the robot's end: send frames, alerts and telemetry",
    load: async () => (await import("./send.js")).sendCommand(),
  },
  recv: {
    description: "run the operator's end: show the picture, and deliver alerts and telemetry",
    load: async () => (await import("./recv.js")).recvCommand(),
  },
  user: {
    description: "add, list and remove the users of a receiver's console",
    load: async () => (await import("./user.js")).userCommand(),
  },
  relay: {
    description: "pass datagrams between robots and receivers that are both behind NAT",
    load: async () => (await import("./relay.js")).relayCommand(),
  },
  token: {
    description: "derive a relay's token from a key; a token cannot read or forge traffic",
    load: async () => (await import("./token.js")).tokenCommand(),
  },
  doctor: {
    description: "check the key, the path to the other end and the camera, without disturbing a running link",
    load: async (fail) => (await import("./doctor.js")).doctorCommand(fail),
  },
  ls: {
    description: "list the files that a robot shares",
    load: async () => (await import("./files.js")).lsCommand(),
  },
  get: {
    description: "fetch a file that a robot shares, across outages and restarts",
    load: async () => (await import("./files.js")).getCommand(),
  },
  put: {
    description: "send a file to a robot's inbox, across outages and restarts",
    load: async () => (await import("./files.js")).putCommand(),
  },
  snapshot: {
    description: "save a stream's current frame, at full size and without loss",
    load: async () => (await import("./files.js")).snapshotCommand(),
  },
  inspect: {
    description: "summarise a recorded run: picture age, outages, alerts, stalls and missed budgets",
    load: async () => (await import("./inspect.js")).inspectCommand(),
  },
  replay: {
    description: "play a recorded run in the console, with pause, seek and speed",
    load: async () => (await import("./replay.js")).replayCommand(),
  },
  export: {
    description: "write what the operator saw of a recorded run as an MP4 video, with outages marked",
    load: async () => (await import("./export.js")).exportCommand(),
  },
  demo: {
    description: "run both ends here, and drive a robot over an emulated radio in your browser, beside TCP",
    load: async () => (await import("./demo.js")).demoCommand(),
  },
  simulate: {
    description: "run a fleet's traffic through the real endpoints in virtual time, to see whether it fits a link",
    load: async (fail) => (await import("./simulate.js")).simulateCommand(fail),
  },
};
