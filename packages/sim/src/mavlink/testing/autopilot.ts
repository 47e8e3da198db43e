import { frameOf } from "../../../../protocol/src/mavlink/testing/frames.js";
import type { Arrival, Flight } from "./flight.js";

const [DO_SET_MODE, REQUEST_MESSAGE] = [176, 512];
const RESULT = { accepted: 0, failed: 4 } as const;
const PX4 = 12;

export interface AutopilotState {
  /** `MAV_AUTOPILOT` and `MAV_TYPE`. */
  autopilot: number;
  type: number;
  mode: number;
  system?: number;
  version?: 1 | 2;
  armed?: boolean;
  /** `MAV_STATE`. */
  status?: number;
  /** The fields of `EXTENDED_SYS_STATE`, which it sends only when asked, as ArduPilot does. */
  flight?: { vtol_state: number; landed_state: number };
  /** The modes that it will not enter. */
  refuses?: readonly number[];
  /** It signs its frames, and ignores unsigned ones. */
  signs?: boolean;
  /** It hears nothing. */
  deaf?: boolean;
  /** It sends nothing. */
  dead?: boolean;
}

/** An autopilot that sends heartbeats and answers commands. Change `state` to be its pilot. */
export class Autopilot {
  readonly state: AutopilotState;
  /** Each command that was addressed to it, with its parameters. Requests for messages are left out. */
  readonly commands: number[][] = [];
  readonly #flight: Flight;

  constructor(flight: Flight, state: AutopilotState) {
    this.state = { system: 1, armed: true, status: 4, ...state };
    this.#flight = flight;
    const others = flight.onVehicle;
    flight.onVehicle = (arrival) => {
      others?.(arrival);
      if (arrival.name === "COMMAND_LONG" && arrival.fields!.target_system === this.state.system)
        this.#handleCommand(arrival);
    };
    flight.sim.scheduler.every(1000, () => {
      const { autopilot, type, mode, armed, status } = this.state;
      this.#send("HEARTBEAT", {
        autopilot,
        type,
        custom_mode: mode,
        base_mode: armed ? 0x81 : 1,
        system_status: status,
      });
    });
  }

  #handleCommand({ fields, bytes }: Arrival): void {
    const { command, param1, param2, param3 } = fields as Record<"command" | "param1" | "param2" | "param3", number>;
    const { state } = this;
    if (command !== REQUEST_MESSAGE) this.commands.push([command, param1, param2, param3]);
    if (state.deaf || state.signs) return;
    const mode = state.autopilot === PX4 ? (param2 << 16) | (param3 << 24) : param2;
    const refused = command === DO_SET_MODE && state.refuses?.includes(mode);
    if (command === DO_SET_MODE && !refused) state.mode = mode;
    const [target_system, target_component] = bytes.subarray(bytes[0] === 0xfe ? 3 : 5);
    this.#send("COMMAND_ACK", {
      command,
      result: refused ? RESULT.failed : RESULT.accepted,
      target_system,
      target_component,
    });
    if (command === REQUEST_MESSAGE && state.flight) this.#send("EXTENDED_SYS_STATE", state.flight);
  }

  #send(name: string, fields: Record<string, unknown>): void {
    const { system, version, signs, dead } = this.state;
    const signed = signs ? { linkId: 0, atMs: this.#flight.sim.nowMs } : undefined;
    if (!dead) this.#flight.fromVehicle(frameOf(name, fields, { system, version, signed }));
  }
}
