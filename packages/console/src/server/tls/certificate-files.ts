import { createPrivateKey, X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { readTextFile, reasonOf } from "@emberlink/config";
import { EmberlinkError, orUndefined } from "@emberlink/protocol";
import type { Certificate } from "./certificate.js";

const MAX_FILE_BYTES = 256 << 10;

export interface PemFile {
  readonly path: string;
  readonly text: string;
}

/** Reads a user's certificate and key, which may be in one file. Throws a "bad_option" error that names the cause. */
export function readCertificateFiles(certPath: string, keyPath: string): Certificate {
  const read = (path: string): PemFile => ({ path, text: readTextFile(path, MAX_FILE_BYTES) });
  return parseCertificate(read(certPath), read(keyPath));
}

/** The chain may be in any order. Throws a "bad_option" error. */
export function parseCertificate(certFile: PemFile, keyFile: PemFile): Certificate {
  const chain = blocksIn(certFile.text, "CERTIFICATE").map((pem) => orUndefined(() => new X509Certificate(pem)));
  if (chain.length === 0)
    throw refusal(`${certFile.path} holds no certificate in PEM form, which begins "-----BEGIN CERTIFICATE-----"`);
  if (!chain.every((each) => each !== undefined)) throw refusal(`a certificate in ${certFile.path} is damaged`);

  if (/BEGIN ENCRYPTED PRIVATE KEY|Proc-Type: 4,ENCRYPTED/.test(keyFile.text))
    throw refusal(
      `the key in ${keyFile.path} has a passphrase; save it without one, with "openssl pkey -in OLD -out NEW"`,
    );
  const [pem] = blocksIn(keyFile.text, "PRIVATE KEY");
  if (pem === undefined)
    throw refusal(`${keyFile.path} holds no private key in PEM form; give the key's file as --console-key`);
  const key = orUndefined(() => createPrivateKey(pem));
  if (!key) throw refusal(`the key in ${keyFile.path} is damaged`);

  const leaf = chain.find((each) => each.checkPrivateKey(key));
  if (!leaf) throw refusal(`the key in ${keyFile.path} does not belong to the certificate in ${certFile.path}`);
  const certificate = { cert: [leaf, ...chain.filter((each) => each !== leaf)].join(""), key: pem, leaf };
  try {
    createSecureContext(certificate);
  } catch (error) {
    throw refusal(`the certificate in ${certFile.path} cannot be used: ${reasonOf(error)}`);
  }
  return certificate;
}

/** The blocks whose label ends so, with the white space that RFC 7468 allows taken out, since OpenSSL allows less. */
function blocksIn(text: string, labelEnd: string): string[] {
  const blocks = text.matchAll(new RegExp(`-----BEGIN ((?:[A-Z]+ )?${labelEnd})-----((?:(?!-----)[^])*)`, "g"));
  return [...blocks].map(([, label, body = ""]) => {
    const lines = body.replace(/\s/g, "").match(/.{1,64}/g) ?? [];
    return [`-----BEGIN ${label}-----`, ...lines, `-----END ${label}-----`, ""].join("\n");
  });
}

function refusal(message: string): EmberlinkError {
  return new EmberlinkError("bad_option", message);
}
