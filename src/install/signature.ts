/** Verifies the OpenPGP signature of a provider release. */
import {
  config as defaults,
  createMessage,
  enums,
  readKeys,
  readSignature,
  type SignaturePacket,
} from "openpgp";
import type { Authentication } from "./package_source.ts";

/**
 * The algorithms to accept. Old releases cannot be signed again, and Terraform and OpenTofu still install those
 * that are signed with DSA, short RSA keys or SHA-1.
 */
function policy(): typeof defaults {
  return {
    ...defaults,
    minRSABits: 1024,
    rejectPublicKeyAlgorithms: new Set(),
    rejectMessageHashAlgorithms: new Set([enums.hash.md5, enums.hash.ripemd]),
  };
}

/** Makes the library skip its checks of time, so that expiry can be told from a bad signature. */
const ANY_TIME = null as unknown as Date;

async function verifyPacket(
  document: Uint8Array,
  packet: SignaturePacket,
  armoredKey: string,
): Promise<Authentication | undefined> {
  const { signatureType: type, issuerKeyID } = packet;
  if (type !== enums.signature.binary && type !== enums.signature.text) return undefined;
  const config = policy();
  const key = (await readKeys({ armoredKeys: armoredKey, config }))
    .find((candidate) => candidate.getKeys(issuerKeyID).length > 0);
  if (key === undefined) return undefined;
  const signer = await key.getSigningKey(issuerKeyID, ANY_TIME, undefined, config);
  const [data] = (await createMessage({ binary: document })).packets;
  await packet.verify(signer.keyPacket, type, data!, ANY_TIME, true, config);
  const ends = [await key.getExpirationTime(undefined, config), packet.getExpirationTime()];
  if (signer !== key) ends.push(await signer.getExpirationTime(ANY_TIME, config));
  const expired = ends.some((end) => end !== null && Number(end) <= Date.now());
  return { kind: "signed", keyId: key.getKeyID().toHex().toUpperCase(), expired };
}

/**
 * Verifies a detached signature over `document`. Returns undefined unless one of the keys made it and is not
 * revoked.
 */
export async function verifySignature(
  document: Uint8Array,
  signature: Uint8Array,
  armoredKeys: readonly string[],
): Promise<Authentication | undefined> {
  const parsed = await readSignature({ binarySignature: signature }).catch(() => undefined);
  let expired: Authentication | undefined;
  for (const packet of parsed?.packets ?? []) {
    for (const armoredKey of armoredKeys) {
      // One unreadable key among a publisher's several must not hide the right one.
      const found = await verifyPacket(document, packet, armoredKey).catch(() => undefined);
      if (found?.kind === "signed" && !found.expired) return found;
      expired ??= found;
    }
  }
  return expired;
}
