import { type Address, MAX_RECEIVERS } from "@emberlink/protocol";
import * as z from "zod/mini";
import { formatAddress, parseAddress } from "../addresses/host-port.js";
import { LOOPBACK } from "../addresses/mavlink-host.js";
import { documented } from "../schema/documentation.js";
import { readOnOrOff, type Setting, setting, text } from "../schema/values.js";

export const DEFAULT_CONSOLE: Address = { host: LOOPBACK, port: 8600 };
/** The port that Foxglove and Lichtblick suggest. */
export const DEFAULT_FOXGLOVE: Address = { host: LOOPBACK, port: 8765 };

const ADDRESS_FORM = "HOST:PORT, such as base.example.org:5600 or [2001:db8::7]:5600";

export const remoteAddress = text(ADDRESS_FORM, (typed) => unlessPortZero(parseAddress(typed)));

const RECEIVERS_FORM = `${ADDRESS_FORM}, or a list of up to ${MAX_RECEIVERS} different ones`;

/** A list, or text with commas. An error quotes the entry that is at fault. */
export const receiverAddresses: Setting<readonly Address[]> = documented(
  z.transform((input: unknown, context): readonly Address[] => {
    const refuse = (message: string, fault: unknown): never => {
      context.issues.push({ code: "custom", message, input: fault });
      return z.NEVER;
    };
    const entries: unknown = typeof input === "string" ? input.split(",") : input;
    if (!Array.isArray(entries) || entries.length === 0 || entries.length > MAX_RECEIVERS)
      return refuse(RECEIVERS_FORM, entries);
    const addresses = new Map<string, Address>();
    for (const entry of entries) {
      const address = remoteAddress.safeParse(entry).data;
      if (!address) return refuse(RECEIVERS_FORM, entry ?? "");
      const key = formatAddress(address).toLowerCase();
      if (addresses.has(key)) return refuse(`a list that has ${key} only once`, entries.join());
      addresses.set(key, address);
    }
    return [...addresses.values()];
  }),
  { form: RECEIVERS_FORM },
);

export const listenAddress = text("HOST:PORT, such as 0.0.0.0:5600 or [::]:5600", (typed) =>
  parseWithDefaultHost(typed, "0.0.0.0"),
);

export const metricsAddress = text("HOST:PORT, such as 127.0.0.1:9464, or 0.0.0.0:9464 for other hosts", parseAddress);

export const mavlinkAddress = text("udp:HOST:PORT, such as udp:127.0.0.1:14550, or udp:PORT for loopback", (typed) =>
  unlessPortZero(parseWithDefaultHost(/^udp:(?:\/\/)?(.+)$/i.exec(typed)?.[1] ?? "", LOOPBACK)),
);

export const consoleAddress = serverAddress(DEFAULT_CONSOLE);
export const foxgloveAddress = serverAddress(DEFAULT_FOXGLOVE);

/** The result is `usual` for `true`, and `false` for no server. */
function serverAddress(usual: Address): Setting<Address | false> {
  return setting("HOST:PORT, a port alone for loopback, true or false", (input) => {
    const wanted = readOnOrOff(input);
    if (wanted !== undefined) return wanted && usual;
    if (typeof input !== "string" && typeof input !== "number") return undefined;
    return parseWithDefaultHost(`${input}`.trim(), LOOPBACK);
  });
}

/** The result is the origin as a browser sends it. */
export const webOrigin = text("a page's address, such as http://viewer.example.org:8080", (typed) =>
  /^https?:\/\/[^*]+$/i.test(typed) && URL.canParse(typed) ? new URL(typed).origin : undefined,
);

function parseWithDefaultHost(typed: string, host: string): Address | undefined {
  return parseAddress(typed.replace(/^:?(?=\d+$)/, `${host}:`));
}

function unlessPortZero(address: Address | undefined): Address | undefined {
  return address?.port ? address : undefined;
}
