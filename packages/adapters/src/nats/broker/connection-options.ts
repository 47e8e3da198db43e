import { X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { type NatsAddress, type NatsSettings, readTextFile, reasonOf } from "@emberlink/config";
import { EmberlinkError } from "@emberlink/protocol";
import {
  type Authenticator,
  type ConnectionOptions,
  credsAuthenticator,
  nkeyAuthenticator,
  type TlsOptions,
} from "@nats-io/transport-node";

const MAX_FILE_BYTES = 1 << 20;

export type BrokerSettings = Omit<NatsSettings, "nats"> & { readonly nats: NatsAddress };

/** Reads the files that the settings name. Throws an `EmberlinkError` if one of them cannot be used. */
export function connectionOptions(settings: BrokerSettings): ConnectionOptions {
  const { nats, natsCreds } = settings;
  if (nats.login && natsCreds !== undefined)
    throw new EmberlinkError("bad_option", "--nats has a user or token, and --nats-creds is given too; keep one");
  return {
    servers: [...nats.servers],
    ...nats.login,
    ...(natsCreds !== undefined && { authenticator: readAuthenticator(natsCreds) }),
    tls: readTls(settings),
  };
}

function readAuthenticator(path: string): Authenticator {
  const text = readTextFile(path, MAX_FILE_BYTES).replaceAll("\r\n", "\n").trim();
  const authenticator = text.includes("---")
    ? credsAuthenticator(Buffer.from(`${text}\n`))
    : nkeyAuthenticator(Buffer.from(text));
  try {
    if (!(authenticator("nonce") as { sig?: string }).sig) throw new Error("it is empty");
    return authenticator;
  } catch {
    // The cause may quote the secret.
    throw new EmberlinkError("bad_option", `${path} is neither a NATS credentials file nor a user's NKey seed`);
  }
}

/** With no options, TLS is used if the server offers it. With any, it is required. */
export function readTls({ nats, natsCa, natsCert, natsKey }: BrokerSettings): TlsOptions | undefined {
  if (natsKey !== undefined && natsCert === undefined)
    throw new EmberlinkError("bad_option", "--nats-key is the key of --nats-cert, which is not given");
  if (!nats.tls && natsCa === undefined && natsCert === undefined) return undefined;
  const [ca, cert, key] = [natsCa, natsCert, natsKey ?? natsCert].map(
    (path) => path && readTextFile(path, MAX_FILE_BYTES),
  );
  if (natsCa !== undefined && !isCertificate(ca!))
    throw new EmberlinkError("bad_option", `${natsCa} holds no PEM certificate`);
  try {
    if (cert === "" || key === "") throw new Error("a file is empty");
    createSecureContext({ cert, key });
  } catch (cause) {
    const message = `${natsCert} and its key are not a PEM certificate and its private key: ${reasonOf(cause)}`;
    throw new EmberlinkError("bad_option", message, { cause });
  }
  return { ca, cert, key };
}

/** Node takes any text as `ca`, and then trusts nobody. */
function isCertificate(pem: string): boolean {
  try {
    return Boolean(new X509Certificate(pem));
  } catch {
    return false;
  }
}
