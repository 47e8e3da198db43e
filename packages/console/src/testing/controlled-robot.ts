import type { SenderOptions } from "@emberlink/api";
import { PATIENT } from "./driving.js";
import { type LiveConsole, startLiveConsole } from "./live-console.js";

/** One control of each kind. The pad's deadman is so long that only the console can be what halts it. */
export const COMMANDS = {
  ...PATIENT.commands,
  light: { duringStop: true, control: { kind: "switch", label: "Light", key: "l", gamepad: "x" } },
  zoom: { control: { kind: "slider", label: "Zoom", min: 1, max: 11, step: 0.1, unit: "×", key: ["q", "e"] } },
  gear: { control: { kind: "choice", label: "Gear", options: ["low", { value: "high", label: "Fast" }], key: "g" } },
  horn: { control: { kind: "button", label: "Horn", key: "h" } },
  drop: { control: { kind: "button", label: "Drop the relay", confirm: true, key: "1" } },
  head: {
    ...{ budgetMs: 5000, deadmanMs: 100_000, duringStop: true },
    control: { kind: "pad", label: "Camera head", key: ["i", "j", "k", "m"], gamepad: "right_stick" },
  },
} satisfies SenderOptions["commands"];

export interface ControlledRobot extends LiveConsole {
  /** The data of each command of that name that the robot's program was given. */
  got(name: string): unknown[];
  /** The name and data of each use in the audit log. */
  readonly audited: unknown[][];
}

/** Its program reports nothing unless the test does. */
export async function startControlledRobot(commands: SenderOptions["commands"] = COMMANDS): Promise<ControlledRobot> {
  const live = await startLiveConsole({ commands });
  const [received, audited] = [[] as { name: string; data: unknown }[], [] as unknown[][]];
  live.sender.on("command", (command) => received.push(command));
  live.receiver.on("audit", (entry) => entry.action === "command" && audited.push([entry.name, entry.data]));
  return { ...live, audited, got: (name) => received.filter((each) => each.name === name).map(({ data }) => data) };
}
