import { existsSync } from "node:fs";
import { homedir, networkInterfaces } from "node:os";
import { isAbsolute, join } from "node:path";
import { reasonOf } from "@emberlink/config";
import { usersFileIn, writeAddress } from "@emberlink/console/access";
import {
  type ConsoleOptions,
  type ConsoleServer,
  keptToken,
  serveConsole,
  temporaryToken,
} from "@emberlink/console/server";
import { EmberlinkError } from "@emberlink/protocol";

export { receiverBackend } from "@emberlink/console/server";

export interface ConsoleSetup extends Omit<ConsoleOptions, "token" | "usersFile" | "log"> {
  /** The folder of the named users. Without it there is only the single token. */
  readonly stateDir?: string | undefined;
  /** `false` gives this run a token of its own, whatever its port. */
  readonly tokenFile?: string | false | undefined;
}

type Log = (message: string) => void;
type KeptToken = { readonly token: string; readonly file: string; remove?(): void };

/** Serves the console, and logs its address. */
export async function openConsole({ tokenFile, stateDir, ...options }: ConsoleSetup, log: Log): Promise<ConsoleServer> {
  const { host, port } = options.listen;
  // A log must not hold the token: more people read it than may drive a robot, and it is often sent to other hosts.
  const logged = process.stderr.isTTY !== true;
  const lasting =
    tokenFile === undefined ? tokenForPort(port, log) : tokenFile === false ? undefined : keptIn(tokenFile);
  const kept = lasting ?? (logged ? temporaryToken() : undefined);
  const usersFile = stateDir && usersFileIn(stateDir);
  const server = await serveConsole({ ...options, token: kept?.token, usersFile, log }).catch((error: unknown) => {
    kept?.remove?.();
    throw error;
  });
  const bare = server.url.replace(/#.*/, "");
  if (stateDir) keepAddress(stateDir, bare, log);
  const shown = usersFile && existsSync(usersFile) ? `${bare} for the users of "emberlink user list"` : undefined;
  const url = shown ?? (kept && logged ? `${bare}#token= and the text of ${kept.file}` : server.url);
  log(`console at ${url}`);
  if (host === "0.0.0.0" || host === "::") {
    for (const { address, family, internal } of Object.values(networkInterfaces()).flatMap((each) => each ?? []))
      if (family === "IPv4" && !internal) log(`console also at ${url.replace("127.0.0.1", address)}`);
  }
  if (!/^(localhost|127\.[\d.]+|::1)$/i.test(host))
    log("the console is open to the network, and is not encrypted; use it only on one that you trust");
  return { url: shown ? bare : server.url, close: () => server.close().finally(kept?.remove) };
}

function keepAddress(stateDir: string, url: string, log: Log): void {
  try {
    writeAddress(stateDir, { url });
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
