import { randomUUID } from "node:crypto";
import { link, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { codeOf, decodeText, reasonOf } from "@emberlink/config";
import { orUndefined } from "@emberlink/protocol";
import { type Certificate, daysLeft } from "./certificate.js";
import { parseCertificate } from "./certificate-files.js";

const FORMAT = 1;
/** Each renewal makes every browser warn again, so it comes late. */
const RENEW_DAYS = 30;

export interface SelfSignedOptions {
  /** Where it is kept. Without a path it lasts for one run. */
  readonly path: string | undefined;
  /** What a new certificate is made for. A kept one stays when these change, and so does its fingerprint. */
  readonly names: readonly string[];
  readonly log: (message: string) => void;
}

export function isDueForRenewal(certificate: Certificate, nowMs: number): boolean {
  return daysLeft(certificate, nowMs) < RENEW_DAYS;
}

/** Returns the kept certificate, or else a new one. If that cannot be kept, it says so and carries on. */
export async function selfSignedCertificate(
  { path, names, log }: SelfSignedOptions,
  nowMs: number,
): Promise<Certificate> {
  let made: Certificate | undefined;
  const make = async (): Promise<Certificate> => {
    made ??= (await import("./self-signed.js")).makeSelfSigned(names, nowMs);
    return made;
  };
  if (path === undefined) {
    log("with no state folder, the console's certificate is for this run only");
    return make();
  }
  try {
    const kept = await read(path);
    if (typeof kept === "object" && !isDueForRenewal(kept, nowMs)) return kept;
    if (kept === "damaged") log(`${path} is damaged, so the console gets a new certificate`);
    else if (kept !== "missing") log("the console's certificate is due for renewal, so browsers will warn once more");
    await write(path, await make(), kept !== "missing");
    // Another console on this host may have stored its own first.
    const stored = await read(path);
    return typeof stored === "object" ? stored : make();
  } catch (error) {
    log(`cannot keep the console's certificate in ${path}: ${reasonOf(error)}; this run gets one of its own`);
    return make();
  }
}

async function read(path: string): Promise<Certificate | "missing" | "damaged"> {
  const bytes = await readFile(path).catch((error) => (codeOf(error) === "ENOENT" ? undefined : Promise.reject(error)));
  if (!bytes) return "missing";
  const { format, cert, key } = orUndefined(() => JSON.parse(decodeText(bytes))) ?? {};
  if (format > FORMAT) throw new Error(`it has format ${format}, which needs a newer Emberlink`);
  return orUndefined(() => parseCertificate({ path, text: cert }, { path, text: key })) ?? "damaged";
}

/** The file appears whole or not at all. */
async function write(path: string, { cert, key }: Certificate, replace: boolean): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  try {
    await writeFile(draft, `${JSON.stringify({ format: FORMAT, cert, key })}\n`, { mode: 0o600, flush: true });
    // A link fails if the name is taken, and also on a file system that has no links.
    if (replace) await rename(draft, path);
    else await link(draft, path).catch((error) => (codeOf(error) === "EEXIST" ? undefined : rename(draft, path)));
  } finally {
    await rm(draft, { force: true });
  }
}
