/**
 * Creates TLS certificates whose keys live only in this process. They need so few fields of RFC 5280 that this
 * file writes the DER encoding by hand.
 */

/** A key and its certificate, both as PEM. */
export interface TlsCredentials {
  readonly key: string;
  readonly cert: string;
}

/** A certificate authority. Its key cannot be exported. */
export interface CertificateAuthority {
  readonly cert: string;
  /** `host` is a name, an IPv4 address, or an IPv6 address in brackets. */
  issue(host: string): Promise<TlsCredentials>;
}

interface KeyOwner {
  readonly name: string;
  readonly keys: CryptoKeyPair;
}

const ECDSA_WITH_SHA256 = "300a06082a8648ce3d040302";
const VERSION_3 = "a003020102";
const [COMMON_NAME, SUBJECT_ALT_NAME] = ["0603550403", "0603551d11"];
/** The critical extensions `basicConstraints` with `cA`, and `keyUsage` with `keyCertSign`. */
const IS_AUTHORITY = "300f0603551d130101ff040530030101ff300e0603551d0f0101ff040403020204";
const [INTEGER, BIT_STRING, OCTET_STRING, UTF8_STRING, UTC_TIME, GENERALIZED_TIME] = [
  0x02,
  0x03,
  0x04,
  0x0c,
  0x17,
  0x18,
];
const [SEQUENCE, SET, DNS_NAME, IP_ADDRESS, EXTENSIONS] = [0x30, 0x31, 0x82, 0x87, 0xa3];

async function createKeyOwner(commonName: string, exportable: boolean): Promise<KeyOwner> {
  return {
    name: der(SEQUENCE, der(SET, der(SEQUENCE, COMMON_NAME, der(UTF8_STRING, hexOf(commonName))))),
    keys: await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, exportable, ["sign"]),
  };
}

async function certify(subject: KeyOwner, issuer: KeyOwner, extensions?: string): Promise<string> {
  const { subtle } = crypto;
  // The key is lost when the process ends, so the certificate need not expire. These dates hold on any clock.
  const validity = der(
    SEQUENCE,
    der(UTC_TIME, hexOf("700101000000Z")),
    der(GENERALIZED_TIME, hexOf("99991231235959Z")),
  );
  const signed = der(
    SEQUENCE,
    VERSION_3,
    integer(crypto.getRandomValues(new Uint8Array(8)).toHex()),
    ECDSA_WITH_SHA256,
    issuer.name,
    validity,
    subject.name,
    new Uint8Array(await subtle.exportKey("spki", subject.keys.publicKey)).toHex(),
    extensions ? der(EXTENSIONS, der(SEQUENCE, extensions)) : "",
  );
  const algorithm = { name: "ECDSA", hash: "SHA-256" };
  const pair = new Uint8Array(
    await subtle.sign(algorithm, issuer.keys.privateKey, Uint8Array.fromHex(signed)),
  ).toHex();
  const signature = der(BIT_STRING, "00", der(SEQUENCE, integer(pair.slice(0, 64)), integer(pair.slice(64))));
  return pem("CERTIFICATE", Uint8Array.fromHex(der(SEQUENCE, signed, ECDSA_WITH_SHA256, signature)));
}

async function keyOf({ keys }: KeyOwner): Promise<string> {
  return pem("PRIVATE KEY", new Uint8Array(await crypto.subtle.exportKey("pkcs8", keys.privateKey)));
}

/** A key with a self-signed certificate. */
export async function createCredentials(): Promise<TlsCredentials> {
  const own = await createKeyOwner("holdfast", true);
  return { key: await keyOf(own), cert: await certify(own, own) };
}

function alternativeName(host: string): string {
  if (/^\d+(\.\d+){3}$/.test(host)) {
    return der(IP_ADDRESS, new Uint8Array(host.split(".").map(Number)).toHex());
  }
  if (!host.startsWith("[")) return der(DNS_NAME, hexOf(host.replace(/\.$/, "")));
  const [head = "", rest = ""] = host.slice(1, -1).split("::").map((half) =>
    half && half.split(":").map((group) => group.padStart(4, "0")).join("")
  );
  return der(IP_ADDRESS, head + rest.padStart(32 - head.length, "0"));
}

export async function createAuthority(): Promise<CertificateAuthority> {
  const [authority, server] = await Promise.all([
    createKeyOwner("holdfast gateway authority", false),
    createKeyOwner("holdfast gateway", true),
  ]);
  const key = await keyOf(server);
  return {
    cert: await certify(authority, authority, IS_AUTHORITY),
    async issue(host: string): Promise<TlsCredentials> {
      const names = der(SEQUENCE, SUBJECT_ALT_NAME, der(OCTET_STRING, der(SEQUENCE, alternativeName(host))));
      return { key, cert: await certify(server, authority, names) };
    },
  };
}

/** Encodes one DER element. The parts and the result are in hexadecimal. */
function der(tag: number, ...parts: string[]): string {
  const content = parts.join("");
  const size = content.length / 2;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return new Uint8Array([tag, ...length]).toHex() + content;
}

/** Encodes a DER integer, in the fewest bytes that keep it positive. */
function integer(hex: string): string {
  return der(INTEGER, `00${hex}`.replace(/^(?:00(?=[0-7]))+/, ""));
}

function hexOf(text: string): string {
  return new TextEncoder().encode(text).toHex();
}

function pem(label: string, bytes: Uint8Array): string {
  return `-----BEGIN ${label}-----\n${bytes.toBase64().replace(/.{1,64}/g, "$&\n")}-----END ${label}-----\n`;
}
