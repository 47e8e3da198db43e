import { once } from "node:events";
import type { Sender } from "@emberlink/link";
import type { Frame, Source } from "@emberlink/media";
import { Walkthrough } from "@emberlink/sim";
import { Rover } from "@emberlink/sim/demo";
import * as z from "zod/mini";

/** The rule is loose enough for `deep`, where a command takes 100 ms and one in ten is lost. */
const DRIVE_RULE = { budgetMs: 500, deadmanMs: 700, maxPictureAgeMs: 2000 } as const;
const MAX_TILT_DEGREES = 20;
const TILT_RULE = {
  duringStop: true,
  control: {
    kind: "slider",
    label: "Camera tilt",
    min: -MAX_TILT_DEGREES,
    max: MAX_TILT_DEGREES,
    step: 2,
    unit: "°",
    key: ["f", "r"],
  },
} as const;
const FULL_BATTERY_SECONDS = 2 * 3600;

const axis = z.number().check(z.gte(-1), z.lte(1));
const drive = z.object({ forward: axis, turn: axis });
const tilt = z.number().check(z.gte(-MAX_TILT_DEGREES), z.lte(MAX_TILT_DEGREES));

/** The program on the demo's robot. It obeys `drive`, the deadman and the stop, as a real one should, and tilts its camera. */
export class DrivenRobot {
  readonly rover = new Rover();
  readonly #startMs = performance.now();
  #sender!: Sender;
  #tiltDegrees = 0;

  constructor(sender: Sender) {
    this.attach(sender);
  }

  /** Takes a sender that replaces the last. A drive ends with the old one, whose deadman can no longer trip. */
  attach(sender: Sender): void {
    this.rover.halt();
    this.#sender = sender;
    sender.configure({ commands: { drive: DRIVE_RULE, tilt: TILT_RULE } });
    this.#setTilt(this.#tiltDegrees);
    sender.on("command", ({ name, data }) => {
      if (name === "drive") this.rover.drive(drive.safeParse(data).data ?? { forward: 0, turn: 0 });
      if (name === "tilt") this.#setTilt(tilt.safeParse(data).data ?? this.#tiltDegrees);
    });
    sender.on("failsafe", () => this.rover.halt());
    sender.on("stop", () => this.rover.halt());
  }

  /** `onFrame` gets each frame when the sender does, with that time on `performance.now`. */
  camera(onFrame: (frame: Frame, atMs: number) => void): Source {
    const walkthrough = new Walkthrough();
    // Each frame is made when it is due. A frame made one period ahead would be older than its capture time says.
    const run: Source["run"] = async (sink, signal) => {
      let lastSeconds = (performance.now() - this.#startMs) / 1000;
      const frameTimer = setInterval(() => {
        const seconds = (performance.now() - this.#startMs) / 1000;
        if (this.#sender.status().stop === null) this.rover.advance(seconds - lastSeconds);
        if (Math.floor(seconds) > Math.floor(lastSeconds)) this.#publishBattery(seconds);
        lastSeconds = seconds;
        const { pose } = this.rover;
        const pitch = pose.pitch + (this.#tiltDegrees * Math.PI) / 180;
        const frame = walkthrough.frameFrom({ ...pose, pitch }, seconds * Walkthrough.FPS);
        const atMs = performance.now();
        sink.offer(frame);
        onFrame(frame, atMs);
      }, 1000 / Walkthrough.FPS);
      if (!signal.aborted) await once(signal, "abort");
      clearInterval(frameTimer);
    };
    return { thermalUnits: "centikelvin", run };
  }

  #setTilt(degrees: number): void {
    this.#tiltDegrees = degrees;
    this.#sender.telemetry("tilt", degrees);
  }

  #publishBattery(seconds: number): void {
    this.#sender.telemetry("battery", Math.round(1000 * (1 - seconds / FULL_BATTERY_SECONDS)) / 10);
  }
}
