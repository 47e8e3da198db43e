import { createHmac } from "node:crypto";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { bothKeys, type Key } from "@emberlink/protocol";

/** The `stateDir` setting: a folder, `false` to keep nothing, or left out for the default. */
export type StateDirSetting = string | false | undefined;

/** The default is the folder that systemd gives a service, or else the one in the XDG Base Directory Specification. */
export function stateDirOf(setting: StateDirSetting): string | undefined {
  if (setting !== undefined) return setting === false ? undefined : resolve(setting);
  const { STATE_DIRECTORY = "", XDG_STATE_HOME = "" } = process.env;
  const [ofService = ""] = STATE_DIRECTORY.split(":");
  if (isAbsolute(ofService)) return ofService;
  return join(isAbsolute(XDG_STATE_HOME) ? XDG_STATE_HOME : join(homedir(), ".local", "state"), "emberlink");
}

/** Returns the folder for a fleet's state that belongs to no key. The port distinguishes receivers on one host. */
export function folderOfPort(stateDir: string | undefined, port: number | undefined): string | undefined {
  return stateDir && join(stateDir, "operator", port === undefined ? "relayed" : `port-${port}`);
}

/** Returns the folder for one end's state of one key. */
export function folderOfKey(
  stateDir: string | undefined,
  end: "robot" | "operator",
  keyId: string,
): string | undefined {
  return stateDir && join(stateDir, end, keyId);
}

/** The ids of a key, of its old key during a change, and of those that it replaced. */
export function keyIdsOf(key: Key): string[] {
  return [...bothKeys(key).map(idOfKey), ...(key.formerIds ?? [])];
}

/** The id reveals nothing about the key. */
export function idOfKey(key: Uint8Array): string {
  return createHmac("sha256", key).update("emberlink state").digest("hex").slice(0, 16);
}
