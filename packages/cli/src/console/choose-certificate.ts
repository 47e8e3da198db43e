import { hostname } from "node:os";
import { join } from "node:path";
import { type ConsoleTransportSettings, hostNameOf } from "@emberlink/config";
import {
  type CurrentCertificate,
  followCertificateFiles,
  hostsOf,
  isLoopback,
  keepSelfSigned,
} from "@emberlink/console/server";
import { stateDirOf } from "@emberlink/link";
import { orUndefined } from "@emberlink/protocol";
import { usageError } from "../flags.js";
import { outliveTerminal } from "../lifecycle/signals.js";

export interface CertificateSettings extends ConsoleTransportSettings {
  readonly stateDir?: string | false | undefined;
}

/** Returns the certificate, which is kept current until `signal` aborts, or `undefined` for plain HTTP. */
export async function chooseCertificate(
  listenHost: string,
  { consoleCert, consoleKey, consolePlainHttp, consoleUrl, stateDir }: CertificateSettings,
  log: (message: string) => void,
  signal: AbortSignal,
): Promise<CurrentCertificate | undefined> {
  if (consoleCert !== undefined) {
    if (consolePlainHttp) throw usageError("give --console-cert or --console-plain-http, not both");
    // SIGHUP no longer ends the process, also when it comes from a terminal that has closed.
    outliveTerminal();
    return followCertificateFiles(consoleCert, consoleKey ?? consoleCert, log, signal);
  }
  if (consoleKey !== undefined) throw usageError("--console-key needs --console-cert");
  if (consolePlainHttp || isLoopback(listenHost)) return undefined;

  // A user with no home has no default state folder.
  const folder = orUndefined(() => stateDirOf(stateDir));
  const publicHost = consoleUrl && new URL(consoleUrl).host;
  const named = [publicHost, hostname(), `${hostname()}.local`].flatMap((host) => hostNameOf({ host }) ?? []);
  const names = [...named, ...hostsOf(listenHost).map((host) => host.split("%")[0]!), "localhost", "127.0.0.1", "::1"];
  const path = folder && join(folder, "console", "certificate.json");
  return keepSelfSigned({ path, names: [...new Set(names)], log }, signal);
}
