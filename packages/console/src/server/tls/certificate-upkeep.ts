// Keeps the console's certificate current while it runs.

import { EmberlinkError } from "@emberlink/protocol";
import { CurrentCertificate, DAY_MS, daysLeft, validityFault } from "./certificate.js";
import { readCertificateFiles } from "./certificate-files.js";
import { isDueForRenewal, type SelfSignedOptions, selfSignedCertificate } from "./stored-certificate.js";

const WARN_DAYS = 14;

type Log = (message: string) => void;

/** Uses the certificate that the console makes, and renews it until `signal` aborts. */
export async function keepSelfSigned(options: SelfSignedOptions, signal: AbortSignal): Promise<CurrentCertificate> {
  const current = new CurrentCertificate(await selfSignedCertificate(options, Date.now()));
  everyDay(signal, async () => {
    if (isDueForRenewal(current.value, Date.now())) current.replace(await selfSignedCertificate(options, Date.now()));
  });
  return current;
}

/**
 * Uses the user's certificate, and reads it again at each SIGHUP until `signal` aborts. Throws an `EmberlinkError` if
 * the first cannot be used. One that has expired is still served, since the stop must stay within reach.
 */
export function followCertificateFiles(
  certPath: string,
  keyPath: string,
  log: Log,
  signal: AbortSignal,
): CurrentCertificate {
  const current = new CurrentCertificate(readCertificateFiles(certPath, keyPath));
  const warn = (): void => {
    const days = Math.ceil(daysLeft(current.value, Date.now()));
    const nearEnd = days <= WARN_DAYS && `expires within ${days} ${days === 1 ? "day" : "days"}`;
    const fault = validityFault(current.value, Date.now()) ?? nearEnd;
    if (fault) log(`the certificate in ${certPath} ${fault}; replace it and send SIGHUP, or browsers will warn`);
  };
  const reload = (): void => {
    try {
      const next = readCertificateFiles(certPath, keyPath);
      if (next.cert === current.value.cert) return;
      const fault = validityFault(next, Date.now());
      if (fault && !validityFault(current.value, Date.now()))
        throw new EmberlinkError("bad_option", `the certificate in ${certPath} ${fault}`);
      log(`now using the certificate in ${certPath}`);
      current.replace(next);
      warn();
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      log(`${error.message}; the console keeps its previous certificate`);
    }
  };
  warn();
  everyDay(signal, warn);
  process.on("SIGHUP", reload);
  signal.addEventListener("abort", () => process.off("SIGHUP", reload));
  return current;
}

function everyDay(signal: AbortSignal, check: () => unknown): void {
  const timer = setInterval(check, DAY_MS).unref();
  signal.addEventListener("abort", () => clearInterval(timer));
}
