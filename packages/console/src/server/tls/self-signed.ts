// Node can read certificates but not make them. Import this file only when one is needed, since its library is slow to load.

import { generateKeyPairSync, randomBytes, sign, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { AsnConvert, OctetString } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";
import { type Certificate, DAY_MS } from "./certificate.js";

/** Apple's systems refuse a certificate that is valid for over 825 days (support.apple.com/103769). */
const VALID_DAYS = 820;
/** A viewer's clock may be behind by this much. */
const BACKDATED_DAYS = 2;
const ECDSA_WITH_SHA256 = "1.2.840.10045.4.3.2";
const COMMON_NAME = "2.5.4.3";

/** Makes a server's certificate (RFC 5280) for these host names and IP addresses. It can sign no other. */
export function makeSelfSigned(names: readonly string[], nowMs: number): Certificate {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  // Firefox refuses for good a second certificate with the same issuer and serial number. It must be positive.
  const serialNumber = Uint8Array.of(0x40, ...randomBytes(15));
  const value = new x509.AttributeValue({ utf8String: `Emberlink console ${randomBytes(4).toString("hex")}` });
  const name = new x509.Name([
    new x509.RelativeDistinguishedName([new x509.AttributeTypeAndValue({ type: COMMON_NAME, value })]),
  ]);
  const algorithm = new x509.AlgorithmIdentifier({ algorithm: ECDSA_WITH_SHA256 });
  const fromMs = nowMs - BACKDATED_DAYS * DAY_MS;
  const altNames = names.map((each) => new x509.GeneralName(isIP(each) ? { iPAddress: each } : { dNSName: each }));
  const tbsCertificate = new x509.TBSCertificate({
    version: x509.Version.v3,
    serialNumber: serialNumber.buffer,
    signature: algorithm,
    issuer: name,
    subject: name,
    validity: new x509.Validity({ notBefore: new Date(fromMs), notAfter: new Date(fromMs + VALID_DAYS * DAY_MS) }),
    subjectPublicKeyInfo: AsnConvert.parse(
      publicKey.export({ type: "spki", format: "der" }),
      x509.SubjectPublicKeyInfo,
    ),
    extensions: new x509.Extensions([
      extension(x509.id_ce_basicConstraints, new x509.BasicConstraints({ cA: false }), true),
      extension(x509.id_ce_keyUsage, new x509.KeyUsage(x509.KeyUsageFlags.digitalSignature), true),
      extension(x509.id_ce_extKeyUsage, new x509.ExtendedKeyUsage([x509.id_kp_serverAuth]), false),
      extension(x509.id_ce_subjectAltName, new x509.SubjectAlternativeName(altNames), false),
    ]),
  });
  const signature = Uint8Array.from(sign("sha256", encode(tbsCertificate), privateKey));
  const leaf = new X509Certificate(
    encode(new x509.Certificate({ tbsCertificate, signatureAlgorithm: algorithm, signatureValue: signature.buffer })),
  );
  return { cert: leaf.toString(), key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(), leaf };
}

function extension(extnID: string, value: object, critical: boolean): x509.Extension {
  return new x509.Extension({ extnID, critical, extnValue: new OctetString(AsnConvert.serialize(value)) });
}

function encode(value: object): Uint8Array {
  return new Uint8Array(AsnConvert.serialize(value));
}
