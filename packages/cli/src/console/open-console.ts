import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { reasonOf } from "@emberlink/config";
import { type ConsoleAddress, usersFileIn, writeAddress } from "@emberlink/console/access";
import {
  type ConsoleOptions,
  type ConsoleServer,
  isLoopback,
  isWildcard,
  keptToken,
  serveConsole,
  temporaryToken,
} from "@emberlink/console/server";
import { EmberlinkError } from "@emberlink/protocol";
import { type CertificateSettings, chooseCertificate } from "./choose-certificate.js";

export { receiverBackend } from "@emberlink/console/server";

export interface ConsoleSetup
  extends Pick<ConsoleOptions, "backend" | "listen" | "embedOrigins" | "mode" | "sharedUsers"> {
  readonly settings: CertificateSettings;
  /** The folder of the named users. Without it there is only the single token. */
  readonly stateDir?: string | undefined;
  /** `false` gives this run a token of its own, whatever its port. */
  readonly tokenFile?: string | false | undefined;
}

type Log = (message: string) => void;
type KeptToken = { readonly token: string; readonly file: string; remove?(): void };

/** Serves the console, and logs its address. */
export async function openConsole(
  { tokenFile, stateDir, settings, ...options }: ConsoleSetup,
  log: Log,
): Promise<Pick<ConsoleServer, "url" | "close">> {
  const { host, port } = options.listen;
  const closed = new AbortController();
  const certificate = await chooseCertificate(host, settings, log, closed.signal);
  // A log must not hold the token: more people read it than may drive a robot, and it is often sent to other hosts.
  const logged = process.stderr.isTTY !== true;
  const lasting =
    tokenFile === undefined ? tokenForPort(port, log) : tokenFile === false ? undefined : keptIn(tokenFile);
  const kept = lasting ?? (logged ? temporaryToken() : undefined);
  const usersFile = stateDir && usersFileIn(stateDir);
  const release = (): void => {
    closed.abort();
    kept?.remove?.();
  };
  const reach = { certificate, publicUrl: settings.consoleUrl, proxies: settings.consoleProxies };
  const server = await serveConsole({ ...options, ...reach, token: kept?.token, usersFile, log }).catch(
    (error: unknown) => {
      release();
      throw error;
    },
  );
  const bare = server.url.replace(/#.*/, "");
  const isNamed = options.sharedUsers?.users || (usersFile && existsSync(usersFile));
  const hasUsers = isNamed ? ' for the users of "emberlink user list"' : undefined;
  const howToSignIn =
    hasUsers ?? (kept && logged ? `#token= and the text of ${kept.file}` : server.url.slice(bare.length));
  // Behind a proxy, a browser sees the proxy's certificate.
  const isProxied = settings.consoleProxies !== undefined;
  const anyInterface = isWildcard(host) && settings.consoleUrl === undefined;
  const announceCertificate = (): void => {
    const { fingerprint } = server;
    if (stateDir)
      keepAddress(stateDir, { url: bare, fingerprint: isProxied ? undefined : fingerprint, anyInterface }, log);
    if (fingerprint) log(`the console's certificate has the SHA-256 fingerprint ${fingerprint}`);
  };
  announceCertificate();
  certificate?.on("change", announceCertificate);
  log(`console at ${bare}${howToSignIn}`);
  for (const other of server.otherUrls) log(`console also at ${other}${howToSignIn}`);
  if (!certificate && !isLoopback(host))
    log("the console is open to the network, and is not encrypted; use it only on one that you trust");
  return { url: hasUsers ? bare : server.url, close: () => server.close().finally(release) };
}

function keepAddress(stateDir: string, address: ConsoleAddress, log: Log): void {
  try {
    writeAddress(stateDir, address);
  } catch (error) {
    log(`cannot keep the console's address in ${stateDir}: ${reasonOf(error)}; give "emberlink user add" a --url`);
  }
}

function keptIn(file: string): KeptToken {
  return { token: keptToken(file), file };
}

/** An open page can reconnect after a restart only if the token is the same. With a random port it cannot reconnect anyway. */
function tokenForPort(port: number, log: Log): KeptToken | undefined {
  if (port === 0) return undefined;
  try {
    return keptIn(join(stateFolder(), "emberlink", `console-${port}.token`));
  } catch (error) {
    if (!(error instanceof EmberlinkError)) throw error;
    log(`${error.message}; this run gets a token of its own, so an open page will not outlast a restart`);
    return undefined;
  }
}

function stateFolder(): string {
  const given = process.env.XDG_STATE_HOME;
  if (given && isAbsolute(given)) return given;
  try {
    return join(homedir(), ".local", "state");
  } catch (cause) {
    throw new EmberlinkError("open_failed", "this user has no home folder to keep the console's token in", { cause });
  }
}
