import type { X509Certificate } from "node:crypto";
import { EventEmitter } from "node:events";

export const DAY_MS = 86_400_000;

/** A certificate and its private key. */
export interface Certificate {
  /** In PEM: the server's own certificate, and then any intermediates. */
  readonly cert: string;
  /** In PEM. */
  readonly key: string;
  readonly leaf: X509Certificate;
}

/** The certificate that a server presents, which may be replaced while it runs. */
export class CurrentCertificate extends EventEmitter<{ change: [Certificate] }> {
  #value: Certificate;

  constructor(first: Certificate) {
    super();
    this.#value = first;
  }

  get value(): Certificate {
    return this.#value;
  }

  replace(certificate: Certificate): void {
    this.#value = certificate;
    this.emit("change", certificate);
  }
}

/** Negative once the certificate has expired. */
export function daysLeft({ leaf }: Certificate, nowMs: number): number {
  return (Date.parse(leaf.validTo) - nowMs) / DAY_MS;
}

/** Says why a browser would refuse the certificate at this time, as in "expired on 2031-05-04". */
export function validityFault({ leaf }: Certificate, nowMs: number): string | undefined {
  const day = (time: string): string => new Date(time).toISOString().slice(0, 10);
  if (nowMs > Date.parse(leaf.validTo)) return `expired on ${day(leaf.validTo)}`;
  return nowMs < Date.parse(leaf.validFrom) ? `is not valid until ${day(leaf.validFrom)}` : undefined;
}

/** The host names and IP addresses that the certificate is for, without its wildcards. */
export function namesIn({ leaf }: Certificate): string[] {
  const entries = leaf.subjectAltName?.split(", ") ?? [];
  return entries.flatMap((entry) => /^(?:DNS|IP Address):([\w.:-]+)$/.exec(entry)?.[1]?.toLowerCase() ?? []);
}
