import { type Frame, frameLevels, type PixelFormat, type ThermalUnits } from "@emberlink/codec";
import { EmberlinkError, type Sample } from "@emberlink/protocol";
import type { Warn } from "../warning.js";
import { type Peak, PeakHold } from "./peak-hold.js";
import { reading, type Threshold, unitOf } from "./threshold.js";

const ALERT_NAME = "hot-spot";
const TELEMETRY_NAME = "thermal";
/** Every frame would take a tenth of a 100 kbps link. The held maximum makes up for the frames between. */
const TELEMETRY_INTERVAL_MS = 500;
/** A fire flickers about the threshold, so it counts as gone only after frames have shown none for this long. */
const REARM_MS = 2000;
const MAX_GRAY = 0xff;

/** Both may throw an `EmberlinkError`. */
export interface ThermalOutlet {
  alert(name: string, json: string, madeAtMs: number): void;
  publish(sample: Sample): void;
  readonly warn: Warn;
}

/** Refuses a threshold in degrees for a camera that gives none. */
export function checkThreshold(threshold: Threshold | undefined, units: ThermalUnits): void {
  if (!threshold?.isTemperature || units === "centikelvin") return;
  throw new EmberlinkError(
    "bad_option",
    "--alert-above is a temperature, but these frames hold counts; if they are 16-bit kelvin x 100, as from a " +
      "radiometric Lepton, use --pixel-format gray16le --thermal-units centikelvin, or else give bare counts",
  );
}

/** Refuses a threshold that no pixel in this format could pass, which would otherwise be silence in a fire. */
function checkFormat(threshold: Threshold | undefined, pixelFormat: PixelFormat): void {
  if (!threshold || pixelFormat === "gray16le") return;
  if (pixelFormat === "gray" && !threshold.isTemperature && threshold.value < MAX_GRAY) return;
  throw new EmberlinkError(
    "bad_option",
    `--alert-above cannot be judged on these ${pixelFormat} frames; degrees need --pixel-format gray16le with ` +
      `--thermal-units centikelvin, and bare counts need gray16le, or gray and a threshold below ${MAX_GRAY}`,
  );
}

/** Looks at every frame at full precision, whether it is sent or not: raises hot spots and reports the range. */
export class ThermalWatch {
  readonly #threshold: Threshold | undefined;
  readonly #outlet: ThermalOutlet;
  readonly #refused = new Set<string>();
  #peaks = new PeakHold();
  #units: ThermalUnits | undefined;
  #burning = false;
  #coolSinceMs: number | undefined;

  constructor(threshold: Threshold | undefined, outlet: ThermalOutlet) {
    this.#threshold = threshold;
    this.#outlet = outlet;
  }

  inspect(frame: Frame, units: ThermalUnits, atMs: number): void {
    if (frame.pixelFormat !== "gray16le" && !this.#threshold) return;
    checkFormat(this.#threshold, frame.pixelFormat);
    checkThreshold(this.#threshold, units);
    const levels = frameLevels(frame)!;
    if (units !== this.#units) [this.#units, this.#peaks] = [units, new PeakHold()];

    const peak = { value: levels.max, x: levels.peak % frame.width, y: Math.floor(levels.peak / frame.width), atMs };
    if (this.#threshold) this.#judge(peak, this.#threshold.value, units);

    const { held, acknowledge } = this.#peaks.add(peak);
    const [min, mean, max] = [levels.min, levels.mean, held.value].map((value) => reading(value, units));
    const json = JSON.stringify({
      min,
      mean,
      max,
      unit: unitOf(units),
      x: held.x,
      y: held.y,
      maxEarlierMs: Math.round(atMs - held.atMs),
    });
    const sample = { name: TELEMETRY_NAME, json, madeAtMs: atMs, minIntervalMs: TELEMETRY_INTERVAL_MS };
    this.#attempt("the thermal telemetry", () => this.#outlet.publish({ ...sample, onDelivered: acknowledge }));
  }

  #judge({ value, x, y, atMs }: Peak, threshold: number, units: ThermalUnits): void {
    if (value <= threshold) {
      this.#coolSinceMs ??= atMs;
      return;
    }
    // Judged here and not on a cool frame, since a still scene gives only one of those.
    if (atMs - (this.#coolSinceMs ?? atMs) >= REARM_MS) this.#burning = false;
    this.#coolSinceMs = undefined;
    if (this.#burning) return;
    const json = JSON.stringify({
      value: reading(value, units),
      unit: unitOf(units),
      x,
      y,
      threshold: reading(threshold, units),
    });
    this.#burning = this.#attempt("a hot-spot alert", () => this.#outlet.alert(ALERT_NAME, json, atMs));
  }

  /** A refusal must not stop the picture, so it becomes a warning, and the next frame tries again. */
  #attempt(what: string, send: () => void): boolean {
    try {
      send();
      this.#refused.delete(what);
      return true;
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      if (!this.#refused.has(what))
        this.#outlet.warn({ code: "hot_spot", message: `${what} was refused: ${error.message}` });
      this.#refused.add(what);
      return false;
    }
  }
}
