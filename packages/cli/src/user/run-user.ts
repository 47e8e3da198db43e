import { existsSync } from "node:fs";
import {
  DEFAULT_CONSOLE,
  exactName,
  formatAddress,
  list,
  oneOf,
  readConfigFile,
  receiverSettings,
  setting,
} from "@emberlink/config";
import {
  changeUsers,
  clusterFileIn,
  hasExpired,
  hashToken,
  isLoopback,
  MAX_USER_ROBOTS,
  MAX_USERS,
  nameKey,
  newToken,
  ROLES,
  readAddress,
  readUsers,
  type User,
  usersFileIn,
} from "@emberlink/console/access";
import { stateDirOf } from "@emberlink/link";
import { EmberlinkError, MAX_NAME_BYTES } from "@emberlink/protocol";
import * as z from "zod/mini";
import { checkFlags, usageError } from "../flags.js";
import { writeToStderr } from "../terminal/stderr.js";
import { ignoreClosedPipe, writeToStdout } from "../terminal/stdout.js";
import { table } from "../terminal/table.js";
import { printable } from "../terminal/text.js";
import { parseExpiry } from "./expiry.js";

const ONCE_SHARED = "once a recv with this state folder has told the broker";

interface PlaceFlags {
  readonly stateDir?: string;
  readonly config?: string;
}

const addFlags = z.object({
  role: oneOf(ROLES),
  robot: z.optional(list(exactName(), MAX_USER_ROBOTS)),
  expires: z.optional(
    setting("a span such as 90m, 8h or 7d, or a later time such as 2027-03-01T18:00", (text) =>
      parseExpiry(`${text}`.trim(), Date.now()),
    ),
  ),
  url: z.optional(
    setting(
      "an address such as https://base.example:8600/",
      (text) => z.url({ protocol: /^https?$/ }).safeParse(text).data,
    ),
  ),
});

export async function runUserAdd(given: string, { stateDir, config, ...flags }: PlaceFlags): Promise<void> {
  const name = checkName(given);
  const { role, robot, expires, url } = checkFlags(addFlags, flags);
  const folder = stateDirFrom({ stateDir, config } as PlaceFlags);
  const [token, served] = [newToken(), readAddress(folder)];
  const added = { name, role, robots: robot ? [...new Set(robot)] : null, expiresAtMs: expires ?? null };
  const notes = [`Added ${describe(added)}. Whoever has the link signs in as them, and it is shown only this once.`];
  await changeUsers(usersFileIn(folder), (users) => {
    const others = (users ?? []).filter((user) => !(isNamed(user, name) && hasExpired(user)));
    const namesake = others.find((user) => isNamed(user, name));
    if (namesake)
      throw new EmberlinkError("bad_input", `"${namesake.name}" is a user already; remove them to make a new link`);
    if (others.length >= MAX_USERS)
      throw new EmberlinkError("too_many_names", `there are ${MAX_USERS} users, which is the limit; remove some`);
    const ended = isShared(folder)
      ? "no receiver's single token signs in"
      : "the console's single token no longer signs in";
    if (!users && served) notes.push(`This is the first user, so ${ended}.`);
    if (!users && role !== "admin") notes.push(`Add yourself too, with "emberlink user add NAME --role admin".`);
    return [...others, { ...added, tokenSha256: hashToken(token) }];
  });

  if (served?.fingerprint && !url) notes.push(`The certificate's SHA-256 fingerprint is ${served.fingerprint}.`);
  if (isShared(folder) && !served && !url)
    notes.push("This receiver has no console, so put the address of one that has in the link, or give --url.");
  const link = new URL(url ?? served?.url ?? `http://${formatAddress(DEFAULT_CONSOLE)}/`);
  if (served && !url && isLoopback(link.hostname.replace(/^\[|\]$/g, "")))
    notes.push("The link works only on this host. To share it, run recv with --console 0.0.0.0:8600, or give --url.");
  if (isShared(folder))
    notes.push(`The same #token= signs in at the address of every receiver in the cluster, ${ONCE_SHARED}.`);
  link.hash = `token=${token}`;
  await writeToStdout(`${link}\n`, "the link");
  await say(...notes, ...doubtsAbout(folder));
}

export async function runUserList({ json, ...place }: PlaceFlags & { readonly json?: true }): Promise<void> {
  const folder = stateDirFrom(place);
  const path = usersFileIn(folder);
  const users = readUsers(path);
  const entries = (users ?? []).map((user) => ({
    ...{ name: user.name, role: user.role, robots: user.robots },
    expires: user.expiresAtMs === null ? null : new Date(user.expiresAtMs).toISOString(),
    expired: hasExpired(user),
  }));
  const rows = (users ?? []).map((user) => [user.name, user.role, user.robots?.join(", ") ?? "all", expiryOf(user)]);
  const text = json ? JSON.stringify(entries) : table(["Name", "Role", "Robots", "Expires"], rows);
  if (text) await writeToStdout(`${text}\n`).catch(ignoreClosedPipe);
  const doubts = doubtsAbout(folder);
  if (doubts.length > 0) await say(...doubts);
  else if (!users) await say(`There is no ${path}, so the console's single token is the admin.`);
  else if (users.every(hasExpired)) await say(nobodyIn(folder));
}

export async function runUserRemove(given: string, place: PlaceFlags): Promise<void> {
  const folder = stateDirFrom(place);
  const path = usersFileIn(folder);
  const absent = new EmberlinkError("bad_input", [`${path} has no user "${given}".`, ...doubtsAbout(folder)].join(" "));
  // A change would first make the folder, which may be mistyped.
  if (!readUsers(path)) throw absent;
  const notes: string[] = [];
  await changeUsers(path, (users = []) => {
    const removed = users.filter((user) => isNamed(user, given));
    if (removed.length === 0) throw absent;
    const others = users.filter((user) => !removed.includes(user));
    notes.push(`Removed "${removed[0]!.name}". Their link no longer signs in, and their pages close.`);
    if (isShared(folder)) notes.push(`That holds at every receiver in the cluster, ${ONCE_SHARED}.`);
    if (others.every(hasExpired)) notes.push(nobodyIn(folder));
    return others;
  });
  await say(...notes, ...doubtsAbout(folder));
}

/** In the wrong folder every command seems to work, while the console's real users and token stay as they were. */
function doubtsAbout(folder: string): string[] {
  if (readAddress(folder) || isShared(folder)) return [];
  const remedy = "give that as --state-dir; under systemd it is /var/lib/emberlink";
  return [
    `No console has run with the state folder ${folder}. If recv has another, these are not its users: ${remedy}.`,
  ];
}

function isShared(folder: string): boolean {
  return existsSync(clusterFileIn(folder));
}

function stateDirFrom({ stateDir, config }: PlaceFlags): string {
  const given = stateDir ?? (config === undefined ? undefined : readConfigFile(config, "recv").stateDir);
  const folder = stateDirOf(checkFlags(z.pick(receiverSettings, { stateDir: true }), { stateDir: given }).stateDir);
  if (folder === undefined) throw usageError("users are kept in the state folder, and that is off");
  return folder;
}

function checkName(given: string): string {
  const name = given.trim().normalize();
  if (name && Buffer.byteLength(name) <= MAX_NAME_BYTES && printable(name) === name) return name;
  throw usageError(`a user's name must be 1 to ${MAX_NAME_BYTES} bytes, with no control characters`);
}

function isNamed(user: User, name: string): boolean {
  return nameKey(user.name) === nameKey(name);
}

function describe(user: User): string {
  const robots = user.robots?.map((robot) => `"${robot}"`).join(", ") ?? "all robots";
  return `"${user.name}" as ${user.role} of ${robots}${user.expiresAtMs === null ? "" : ` until ${expiryOf(user)}`}`;
}

function expiryOf(user: User): string {
  if (user.expiresAtMs === null) return "never";
  // Swedish dates are written as in ISO 8601.
  const time = new Date(user.expiresAtMs).toLocaleString("sv", { timeZoneName: "longOffset" });
  return hasExpired(user) ? `${time} (expired)` : time;
}

function nobodyIn(folder: string): string {
  if (isShared(folder)) return "Nobody can sign in at any receiver in the cluster. Add a user.";
  return `Nobody can sign in. Add a user, or delete ${usersFileIn(folder)} to go back to the console's single token.`;
}

function say(...lines: string[]): Promise<void> {
  return writeToStderr(lines.map((line) => `${printable(line)}\n`).join(""));
}
