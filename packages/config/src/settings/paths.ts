// The settings that give a robot its paths: one for each interface that it is told to use.

import {
  type Address,
  DEFAULT_PATH,
  EmberlinkError,
  MAX_PATHS,
  MIN_PATH_KBPS,
  type PathSettings,
  type Warning,
} from "@emberlink/protocol";
import * as z from "zod/mini";
import { documented, optional } from "../schema/documentation.js";
import { isSection, list, numberSetting, setting, text } from "../schema/values.js";
import { receiverAddresses } from "./addresses.js";

/** IFNAMSIZ, less the terminating zero. The kernel would cut a longer name short, and might find another interface. */
const MAX_INTERFACE_BYTES = 15;
const NAME_FORM = `an interface's name as "ip link" shows it, such as wlan0, of at most ${MAX_INTERFACE_BYTES} bytes`;
/** Linux gives no interface such a name. So none can be confused with the default path, or lead out of a folder. */
const IMPOSSIBLE_NAME = /^(|\.\.?|all|default)$|[\s/:\p{C}]/u;

const interfaceName = text(NAME_FORM, (name) =>
  IMPOSSIBLE_NAME.test(name) || Buffer.byteLength(name) > MAX_INTERFACE_BYTES ? undefined : name,
);

const kbps = numberSetting(MIN_PATH_KBPS, 10_000_000, "whole number");

const interfaceSettings = z.strictObject({
  name: documented(interfaceName, { meaning: "the interface" }),
  maxKbps: optional(kbps, "the most that either end sends by it", "the top-level max_kbps"),
  to: optional(
    receiverAddresses,
    "each receiver's address on this interface's network",
    "the top-level address or relay",
  ),
});

const nameOrSection = setting(NAME_FORM, (input): unknown => {
  if (isSection(input)) return input;
  return interfaceName.safeParse(input).success ? { name: input } : undefined;
});

const interfaces = list(z.pipe(nameOrSection, interfaceSettings), MAX_PATHS);

export const pathSettings = z.strictObject({
  interfaces: optional(interfaces, "send by this network interface; repeat it to bond several", "the system's choice"),
  backupInterfaces: optional(
    interfaces,
    "also use this metered interface, for pixels only while no other serves; may be repeated",
  ),
  maxKbps: optional(kbps, "the most that either end sends on each path"),
});

export interface PlannedPath extends PathSettings {
  /** Whether it keeps to the interface of its name. If not, it follows the system's routes. */
  readonly bound: boolean;
  /** Each receiver's address on this path. They replace the link's addresses or relay. */
  readonly to?: readonly Address[] | undefined;
}

/** Lists the paths, with the backups last. Throws an `EmberlinkError` if they cannot be used together. */
export function planPaths(settings: z.output<typeof pathSettings>): PlannedPath[] {
  const { interfaces = [], backupInterfaces = [], maxKbps } = settings;
  const plan = (entry: z.output<typeof interfaceSettings>, backup: boolean): PlannedPath => ({
    ...entry,
    bound: true,
    backup,
    maxKbps: entry.maxKbps ?? maxKbps,
  });
  const paths = [
    ...(interfaces.length > 0
      ? interfaces.map((entry) => plan(entry, false))
      : [{ ...DEFAULT_PATH, bound: false, maxKbps }]),
    ...backupInterfaces.map((entry) => plan(entry, true)),
  ];
  const repeated = paths.find(({ name }, index) => paths.findIndex((path) => path.name === name) < index);
  if (repeated) {
    const message = `the interface ${repeated.name} is named twice; give it once, as an interface or as a backup interface`;
    throw new EmberlinkError("bad_option", message);
  }
  if (paths.length > MAX_PATHS)
    throw new EmberlinkError("bad_option", `there are ${paths.length} paths, and a link has at most ${MAX_PATHS}`);
  return paths;
}

interface Destination {
  readonly to?: readonly Address[] | undefined;
  readonly relay?: Address | undefined;
}

/** A path with an address of its own goes straight there, also beside paths that use a relay. */
export function destinationOf(path: PlannedPath, { to, relay }: Destination): Destination {
  return path.to ? { to: path.to } : { to, relay };
}

/** All paths must lead to one receiver at a time. Throws an `EmberlinkError` unless each lists the same number. */
export function checkReceivers(paths: readonly PlannedPath[], { to }: Destination): void {
  const path = paths.find((each) => each.to && each.to.length !== (to?.length ?? 1));
  if (!path) return;
  const remedy = to
    ? `as many addresses as the top-level one, which has ${to.length}, in the same order`
    : "one address, because a relay leads to one receiver";
  throw new EmberlinkError("bad_option", `the "to" of the interface ${path.name} must have ${remedy}`);
}

/** Nothing keeps the default route off a backup's interface, where its bytes would be neither spared nor capped. */
export function unnamedPathWarning(paths: readonly PlannedPath[]): Warning | undefined {
  const backups = paths.filter(({ backup }) => backup).map(({ name }) => name);
  if (backups.length === 0 || paths.every(({ bound }) => bound)) return undefined;
  const message = `only backups are named, so the main path follows the default route, even if that is by ${backups.join(" or ")}; name the main interface too`;
  return { code: "settings", message };
}
