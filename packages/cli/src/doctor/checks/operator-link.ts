import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, formatAddress } from "@emberlink/config";
import { nodeCrypto, RELAY_ADVICE, UdpSocket } from "@emberlink/link";
import { type Address, initiationIdentifier, type Key, type RobotSummary } from "@emberlink/protocol";
import { counted } from "../../terminal/text.js";
import { fail, failure, ok, PATH_CHECKS, type Report, skip } from "./check.js";
import { formatRate, gradeLoss, gradeRoundTrip, kbpsOf } from "./grades.js";
import { checkKeys } from "./keys.js";
import { checkLookup } from "./lookup.js";
import { explainSilence } from "./no-response.js";
import { NO_NEW_KEY, NO_NEW_TOKEN, STILL_OLD } from "./old-key.js";
import { ProbePath } from "./probe-path.js";

/** This covers eight handshake initiations. Any longer, and a `recv` that is starting may find its port taken. */
const LISTEN_MS = 2000;
const STAGGER_MS = 20;
const LOOPBACK: Readonly<Record<string, string>> = { "0.0.0.0": "127.0.0.1", "::": "::1" };
const ELSEWHERE = `"emberlink doctor send" measures this on each of the robot's paths, while recv runs`;
const BY_THE_ROBOT = ", by the robot, on the quickest path that it uses";

type Robot = string | undefined;
type Keys = ReadonlyMap<Robot, Key>;
/** For each robot: what a running receiver reports of it, or else where its handshake was seen. */
type Observations = Map<Robot, RobotSummary | { readonly link: "seen"; readonly how: string; readonly old: boolean }>;

interface OperatorSettings {
  readonly key: string;
  readonly listen?: Address | undefined;
  readonly relay?: Address | undefined;
}

/** Checks the operator's end. It responds to no robot, because that would accept alerts that nobody sees. */
export async function checkOperatorLink({ key, listen, relay }: OperatorSettings, report: Report): Promise<void> {
  const keys = await checkKeys(key, report);
  const seen: Observations = new Map();
  const reachable = [
    listen && (await checkPort(listen, keys, seen, report)),
    relay && (await checkRelay(relay, keys, seen, report)),
  ].includes(true);
  const unreported = new Set<string>(PATH_CHECKS);
  if (!reachable || keys.size === 0) report({ check: "peer", ...skip("not until the failure above is mended") });
  for (const robot of reachable ? keys.keys() : []) {
    const observation = seen.get(robot);
    if (observation?.link === "seen") {
      const { how, old } = observation;
      report({ check: "peer", robot, ...ok(`the robot ${how}, with ${old ? "the old" : "this"} key`) });
      if (old) report({ check: "key", robot, ...STILL_OLD });
    } else if (observation?.link !== "up") {
      const finding =
        observation?.link === "lost" ? "the robot was connected, and is lost" : "no robot is heard with this key";
      const port = listen ? `, and that firewalls and NAT let UDP port ${listen.port} in here` : "";
      const remedy = `check that "emberlink send" runs on the robot${port}; "emberlink doctor send" there tells more${relay ? "" : `; ${RELAY_ADVICE}`}`;
      report({ check: "peer", robot, ...fail(finding, remedy) });
    } else {
      const rate = observation.rung > 0 ? `, and may send ${formatRate(kbpsOf(observation.rung))}` : "";
      report({ check: "peer", robot, ...ok(`the robot is connected${rate}`) });
      if (observation.oldKey) report({ check: "key", robot, ...STILL_OLD });
      if (observation.rung === 0) continue;
      report({ ...gradeRoundTrip(observation.roundTripMs, BY_THE_ROBOT), robot });
      report({ ...gradeLoss(observation.loss, BY_THE_ROBOT), robot });
      unreported.delete("round_trip");
      unreported.delete("loss");
    }
  }
  for (const check of PATH_CHECKS) if (unreported.has(check)) report({ check, ...skip(ELSEWHERE) });
}

/** Returns whether robots could be heard on the port. */
async function checkPort(listen: Address, keys: Keys, seen: Observations, report: Report): Promise<boolean> {
  const [own] = (await checkLookup(listen, report)) ?? [];
  if (!own) return false;
  const where = formatAddress(listen);
  try {
    const unknownKeyFrom = await listenForHandshakes(own, keys, seen);
    report({ check: "port", ...ok(`${where} is free; recv is not running`) });
    if (unknownKeyFrom && seen.size < keys.size) {
      const finding = `a robot connects from ${formatAddress(unknownKeyFrom)} with another key`;
      report({ check: "key", ...fail(finding, "if that is your robot, give both ends the same key file") });
    }
    return true;
  } catch (error) {
    if (codeOf((error as Error).cause) !== "EADDRINUSE") {
      report({ check: "port", ...failure(error, "check --listen") });
      return false;
    }
  }

  if (keys.size === 0) {
    report({ check: "port", ...skip(`${where} is in use, and it takes a key to ask whether by recv`) });
    return false;
  }
  const address = { host: LOOPBACK[own.host] ?? own.host, port: own.port };
  const unknown = await eachKey(keys, [address], (path, robot) => queryReceiver(path, robot, seen));
  const outdated = await withOldKeyOnly(unknown, keys, [address], (path, robot) => queryReceiver(path, robot, seen));
  if (unknown.length === keys.size && outdated.length === 0) {
    const remedy =
      "if it is recv, it runs with another key: restart it; else stop that program, or choose another port";
    report({ check: "port", ...fail(`${where} is held by a program that does not answer to this key`, remedy) });
    return false;
  }
  report({ check: "port", ...ok(`recv is running on ${where}`) });
  const missing = fail("the running recv does not have this key", "send it SIGHUP");
  for (const robot of unknown) report({ check: "key", robot, ...(outdated.includes(robot) ? NO_NEW_KEY : missing) });
  return true;
}

/** Listens until every robot has sent a handshake initiation, or time is up. Returns the source of one with an unknown key. */
async function listenForHandshakes(listen: Address, keys: Keys, seen: Observations): Promise<Address | undefined> {
  const identify = initiationIdentifier(nodeCrypto, keys);
  let unknownKeyFrom: Address | undefined;
  const allHeard = new AbortController();
  const socket = await UdpSocket.open(listen, (datagram, from) => {
    const initiator = identify(datagram);
    if (initiator === "another key") unknownKeyFrom = from;
    else if (initiator !== "no initiation")
      seen.set(initiator.name, { link: "seen", how: `connects from ${formatAddress(from)}`, old: initiator.old });
    if (seen.size === keys.size) allHeard.abort();
  });
  await sleep(keys.size > 0 ? LISTEN_MS : 0, undefined, { signal: allHeard.signal }).catch(() => {});
  await socket.close();
  return unknownKeyFrom;
}

async function checkRelay(relay: Address, keys: Keys, seen: Observations, report: Report): Promise<boolean> {
  const addresses = await checkLookup(relay, report);
  if (!addresses || keys.size === 0) return false;
  const waiting = new Set<Robot>();
  const visit = (old: boolean) => async (path: ProbePath, robot: Robot) => {
    const status = await path.register();
    if (status?.receiver && (await queryReceiver(path, robot, seen))) waiting.add(robot);
    else if (status?.robot) seen.set(robot, { link: "seen", how: "waits at the relay", old });
    return status !== undefined;
  };
  const unknown = await eachKey(keys, addresses, visit(false));
  const unserved = [...keys.keys()].filter((robot) => !waiting.has(robot));
  const withOldToken = await withOldKeyOnly(unserved, keys, addresses, visit(true));
  if (unknown.length === keys.size && withOldToken.length === 0) {
    report({ check: "relay", ...(await explainSilence("relay", relay, addresses)) });
    return false;
  }
  const recv = waiting.size > 0 ? "recv is registered there" : "recv is not running there";
  const answered = new Set([...[...keys.keys()].filter((robot) => !unknown.includes(robot)), ...withOldToken]);
  report({ check: "relay", ...ok(`it answers for ${counted(answered.size, "key")}; ${recv}`) });
  const missing = fail("it does not answer for this key", NO_NEW_TOKEN.remedy!);
  for (const robot of unknown) report({ check: "relay", robot, ...(answered.has(robot) ? NO_NEW_TOKEN : missing) });
  for (const robot of unserved)
    if (waiting.has(robot) && !unknown.includes(robot)) report({ check: "key", robot, ...NO_NEW_KEY });
  return true;
}

/** Tries the old keys of these robots, and returns those for which `attempt` succeeded. */
async function withOldKeyOnly(
  robots: readonly Robot[],
  keys: Keys,
  addresses: readonly Address[],
  attempt: (path: ProbePath, robot: Robot) => Promise<boolean>,
): Promise<Robot[]> {
  const oldKeys = new Map(
    [...keys].flatMap(([robot, { old }]) => (old && robots.includes(robot) ? [[robot, old]] : [])),
  );
  const failed = await eachKey(oldKeys, addresses, attempt);
  return [...oldKeys.keys()].filter((robot) => !failed.includes(robot));
}

/** Returns whether a running receiver responded. */
async function queryReceiver(path: ProbePath, robot: Robot, seen: Observations): Promise<boolean> {
  const reachability = await path.probe();
  if (reachability.type === "reachable") seen.set(robot, reachability.robot);
  return reachability.type === "reachable";
}

/** Returns the robots for which `attempt` failed. Attempts are staggered, so that their handshakes do not stall the receiver. */
async function eachKey(
  keys: Keys,
  addresses: readonly Address[],
  attempt: (path: ProbePath, robot: Robot) => Promise<boolean>,
): Promise<Robot[]> {
  const outcomes = [...keys].map(async ([robot, key], turn) => {
    await sleep(turn * STAGGER_MS);
    const path = new ProbePath(addresses, key);
    return (await attempt(path, robot).finally(() => path.close())) ? [] : [robot];
  });
  return (await Promise.all(outcomes)).flat();
}
