export type Scale = "C" | "F" | "counts";

const ZERO_CELSIUS = 27_315;

/** From a second upwards it rounds up, because an age must not read as less than it is. */
export function durationParts(givenMs: number): [figure: string, unit: string] {
  const ms = Math.max(0, Math.round(givenMs));
  if (ms < 1000) return [`${ms}`, "ms"];
  if (ms <= 59_900) return [(Math.ceil(ms / 100) / 10).toFixed(1), "s"];
  const seconds = Math.ceil(ms / 1000);
  const two = (count: number): string => `${count % 60}`.padStart(2, "0");
  if (seconds < 3600) return [`${Math.floor(seconds / 60)}`, `min ${two(seconds)} s`];
  const minutes = Math.ceil(seconds / 60);
  return [`${Math.floor(minutes / 60)}`, `h ${two(minutes)} min`];
}

export function duration(ms: number): string {
  return durationParts(ms).join(" ");
}

export function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

export function bitRate(kbps: number): string {
  return Math.round(kbps) < 1000 ? `${Math.round(kbps)} kbps` : `${(kbps / 1000).toFixed(1)} Mbps`;
}

export function byteCount(bytes: number): string {
  if (Math.round(bytes / 1e3) < 1000) return `${Math.round(bytes / 1e3)} kB`;
  return Math.round(bytes / 1e5) < 10_000 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`;
}

/** As `byteCount`, but a small size is not rounded to 0 kB. */
export function fileSize(bytes: number): string {
  return bytes < 1000 ? `${bytes} B` : byteCount(bytes);
}

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** In the viewer's zone, and with its date unless that is today. */
export function wallClock(at: Date, now: Date): string {
  if (Number.isNaN(at.getTime())) return "–";
  return (at.toDateString() === now.toDateString() ? TIME : DATE_AND_TIME).format(at);
}

/** A pixel's value. Counts are not temperatures, so they are never shown in degrees. */
export function reading(value: number, units: "counts" | "centikelvin", scale: Scale, decimals = 1): string {
  if (units === "counts" || scale === "counts") return `${value}`;
  return degrees((value - ZERO_CELSIUS) / 100, scale, decimals);
}

export function degrees(celsius: number, scale: Scale, decimals = 1): string {
  return `${inScale(celsius, scale).toFixed(decimals)} °${scale === "F" ? "F" : "C"}`;
}

export function inScale(celsius: number, scale: Scale): number {
  return scale === "F" ? celsius * 1.8 + 32 : celsius;
}

/** The two ends of a plot's scale, with three digits, or as many more as it takes to tell them apart. */
export function range(low: number, high: number): string {
  if (low === high) return scalar(low);
  const digitsOf = (value: number): number => Math.floor(Math.log10(Math.abs(value))) + 1;
  const whole = digitsOf(Math.max(-low, high));
  const digits = Math.min(17, Math.max(3, whole, whole - digitsOf(high / 2 - low / 2) + 1));
  return [low, high].map((end) => Number(end.toPrecision(digits))).join(" to ");
}

/** Ten digits hold a latitude to a centimetre, and hide the noise of binary fractions. */
export function scalar(value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value === "number" && !Number.isInteger(value)) return `${Number(value.toPrecision(10))}`;
  return JSON.stringify(value) ?? "";
}

/** A value as lines of a table, each under the path that its plot has. */
export function fieldsOf(value: unknown, path = "", depth = 0): [field: string, text: string][] {
  const entries = typeof value === "object" && value !== null && depth < 2 ? Object.entries(value) : [];
  if (entries.length === 0) return [[path, scalar(value)]];
  return entries.flatMap(([key, field]) => fieldsOf(field, path ? `${path}.${key}` : key, depth + 1));
}
