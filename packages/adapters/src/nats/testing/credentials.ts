// Certificates and NATS accounts, made for one test.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { nkeys } from "@nats-io/transport-node";
import { scratchFolder } from "../../../../sources/src/testing/files.js";

export interface Certificate {
  readonly cert: string;
  readonly key: string;
}

/** Without an issuer it is an authority. `names` is as in "IP:127.0.0.1". */
export function makeCertificate(issuer?: Certificate, names = "DNS:receiver"): Certificate {
  const folder = scratchFolder();
  const made = { cert: join(folder, "cert.pem"), key: join(folder, "key.pem") };
  const own = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${issuer ? "leaf" : "authority"}`;
  const signed = issuer ? ["-CA", issuer.cert, "-CAkey", issuer.key, "-addext", `subjectAltName=${names}`] : [];
  execFileSync("openssl", [...own.split(" "), "-out", made.cert, "-keyout", made.key, ...signed], { stdio: "pipe" });
  return made;
}

/** Returns a server's settings for an operator with one account, and the text of a user's credentials file. */
export function makeAccount(): { config: string; creds: string } {
  const [operator, user] = [nkeys.createOperator(), nkeys.createUser()];
  const [system, account] = [nkeys.createAccount(), nkeys.createAccount()];
  const unlimited = { subs: -1, data: -1, payload: -1 };
  const accounts = [system, account].map(
    (each) =>
      `${each.getPublicKey()}: "${jwt(operator, each, { type: "account", limits: { ...unlimited, conn: -1 } })}"`,
  );
  const config = [
    `operator: "${jwt(operator, operator, { type: "operator" })}"`,
    `system_account: ${system.getPublicKey()}`,
    `resolver: MEMORY\nresolver_preload: { ${accounts.join(", ")} }`,
  ];
  const creds = [
    ...["-----BEGIN NATS USER JWT-----", jwt(account, user, { type: "user", ...unlimited })],
    ...["------END NATS USER JWT------", "", "************************* IMPORTANT *************************", ""],
    ...["-----BEGIN USER NKEY SEED-----", Buffer.from(user.getSeed()).toString(), "------END USER NKEY SEED------", ""],
  ];
  return { config: config.join("\n"), creds: creds.join("\n") };
}

function jwt(issuer: nkeys.KeyPair, subject: nkeys.KeyPair, nats: object): string {
  const claims = { iss: issuer.getPublicKey(), sub: subject.getPublicKey(), nats: { ...nats, version: 2 } };
  const parts = [{ typ: "JWT", alg: "ed25519-nkey" }, claims];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString("base64url")}`;
}
