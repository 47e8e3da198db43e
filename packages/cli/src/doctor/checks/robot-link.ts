import { destinationOf, formatAddress, planPaths, type SenderSettings, unnamedPathWarning } from "@emberlink/config";
import { describeOtherVersion, type NetworkInterface } from "@emberlink/link";
import type { Address, Reachability, RobotSummary } from "@emberlink/protocol";
import { type Check, fail, ok, PATH_CHECKS, type Report, type Result, resultOf, skip } from "./check.js";
import { gradeCapacity, gradeDatagram, gradeLoss, gradeRoundTrip } from "./grades.js";
import { checkInterface } from "./interface.js";
import { checkKey } from "./keys.js";
import { checkLookup } from "./lookup.js";
import { explainSilence } from "./no-response.js";
import { NO_NEW_KEY, NO_NEW_TOKEN } from "./old-key.js";
import { type ProbeEvent, ProbePath } from "./probe-path.js";

type LinkSettings = Pick<
  SenderSettings,
  "to" | "relay" | "mtu" | "ladder" | "rung" | "interfaces" | "backupInterfaces" | "maxKbps"
> & { readonly key: string };

/** Where one path leads. Exactly one of `to` and `relay` is set. */
interface Route extends Pick<LinkSettings, "relay"> {
  readonly to: Address | undefined;
  readonly addresses: readonly Address[];
  readonly device: NetworkInterface | undefined;
  readonly oldKey: Uint8Array | undefined;
}

const UNSTEADY = "the link comes and goes, or recv is restarting; check the signal and recv's log, and try again";

/**
 * Checks each path from a robot to each of its receivers, one at a time, since they may share a bottleneck. Returns what
 * a receiver knows of the robot with this key, if any responds. One that the robot is connected to is preferred.
 */
export async function checkRobotLink(settings: LinkSettings, emit: Report): Promise<RobotSummary | undefined> {
  const paths = planPaths(settings);
  const key = await checkKey(settings.key, emit);
  const unnamed = unnamedPathWarning(paths);
  const lookups = new Map<string, readonly Address[] | undefined>();
  let robot: RobotSummary | undefined;
  const routes = paths.flatMap((path) => {
    const { to: receivers = [undefined], relay } = destinationOf(path, settings);
    return receivers.map((to, index) => ({ path, to, relay, first: index === 0, several: receivers.length > 1 }));
  });
  for (const { path, to, relay, first, several } of routes) {
    const name = formatAddress(to ?? relay!);
    if (!lookups.has(name)) lookups.set(name, await checkLookup(to ?? relay!, emit));
    const addresses = lookups.get(name);

    const unreported = new Set<string>(["peer", ...PATH_CHECKS]);
    const report: Report = (check) => {
      unreported.delete(check.check);
      emit({
        ...check,
        ...((path.bound || paths.length > 1) && { path: path.name }),
        ...(several && { receiver: name }),
      });
    };
    if (unnamed && !path.bound && first) report({ check: "interface", ...resultOf("warn", unnamed.message, "") });
    const device = path.bound ? await checkInterface(path.name, addresses ?? [], report) : undefined;
    if (key && addresses && (device || !path.bound)) {
      const probes = new ProbePath(addresses, key, device);
      const route = { to, relay, addresses, device, oldKey: key.old };
      const known = await checkPath(probes, route, settings, report).finally(() => probes.close());
      if (robot?.link !== "up") robot = known ?? robot;
    }
    for (const check of ["peer", ...PATH_CHECKS] as const)
      if (unreported.has(check)) report({ check, ...skip("not until the failure above is mended") });
  }
  return robot;
}

async function checkPath(
  path: ProbePath,
  route: Route,
  settings: LinkSettings,
  report: Report,
): Promise<RobotSummary | undefined> {
  const { to, relay, addresses, device } = route;
  if (relay) {
    const status = await path.register();
    const result = status
      ? ok("it answers, and has this key's token")
      : (await withOldKey(route, (old) => old.register()))
        ? NO_NEW_TOKEN
        : await explainSilence("relay", relay, addresses, device);
    report({ check: "relay", ...result });
    if (!status) return undefined;
    if (!status.receiver) {
      const remedy = `start "emberlink recv --relay ${formatAddress(relay)}" with the same key`;
      const outdated = (await withOldKey(route, (old) => old.register()))?.receiver;
      report({ check: "peer", ...(outdated ? NO_NEW_KEY : fail("no receiver with this key is at the relay", remedy)) });
      return undefined;
    }
  }

  const reachability = await path.probe((event) => report(grade(event, { ...settings, relay })));
  if (reachability.type === "reachable") return reachability.robot;
  report({ check: "peer", ...(await explainFailure(reachability, route)) });
  return undefined;
}

/** Returns `undefined` unless there is an old key. */
async function withOldKey<Value>(
  route: Route,
  attempt: (path: ProbePath) => Promise<Value>,
): Promise<Value | undefined> {
  const path = route.oldKey && new ProbePath(route.addresses, route.oldKey, route.device);
  return path && attempt(path).finally(() => path.close());
}

async function explainFailure(failure: Reachability, route: Route): Promise<Result> {
  const { to, addresses, device } = route;
  if (failure.type === "other_version") {
    const [fault, remedy] = describeOtherVersion("the receiver", failure.version).split("; ");
    return fail(fault!, remedy!);
  }
  if (failure.type === "silence" && to) {
    const outdated = (await withOldKey(route, (old) => old.probe()))?.type === "reachable";
    return outdated ? NO_NEW_KEY : explainSilence("recv", to, addresses, device);
  }
  const sign = failure.type === "no_echo" ? "answers handshakes" : "is at the relay";
  const retired = failure.type === "no_echo" ? "" : `; if recv logs "connects with the old key", use the new key file`;
  return fail(`the receiver ${sign}, but no probe comes back`, UNSTEADY + retired);
}

function grade(measured: ProbeEvent, settings: LinkSettings): Check {
  switch (measured.type) {
    case "reachable": {
      const where = settings.relay ? "through the relay" : `at ${formatAddress(measured.address)}`;
      const { robot } = measured;
      const connected =
        robot.link === "up"
          ? `; a robot is connected${robot.oldKey ? ", and has not changed its key yet" : " with it"}`
          : "";
      return { check: "peer", ...ok(`the receiver answers ${where}, and has this key${connected}`) };
    }
    case "round_trip": {
      const { medianMs, leastMs, mostMs } = measured;
      return gradeRoundTrip(medianMs, `, from ${Math.round(leastMs)} to ${Math.round(mostMs)}`);
    }
    case "loss": {
      const { sent, lost, lostBack } = measured;
      const back = lost > 0 ? `, at least ${lostBack} of them on the way back` : "";
      // A probe must survive both directions.
      return gradeLoss(1 - Math.sqrt(1 - lost / sent), ` each way: ${lost} of ${sent} round trips failed${back}`);
    }
    case "datagram":
      return gradeDatagram(measured.bytes, settings.mtu);
    case "capacity":
      return gradeCapacity(measured.kbps, settings);
    case "cut_off":
      return { check: "peer", ...fail("the receiver has stopped answering", UNSTEADY) };
  }
}
