/**
 * Parses and formats IP addresses as Terraform and OpenTofu do. Libraries take a leading zero for octal; here
 * "010" is ten.
 */

export interface IpAddress {
  readonly bits: 32 | 128;
  readonly value: bigint;
}

/** A network: its first address, and how many leading bits all its addresses share. */
export interface IpNetwork extends IpAddress {
  readonly prefixBits: number;
}

function parseV4(text: string): bigint | undefined {
  const octets = /^\d+\.\d+\.\d+\.\d+$/.test(text) ? text.split(".").map(Number) : [];
  if (octets.length === 0 || octets.some((octet) => octet > 255)) return undefined;
  return octets.reduce((value, octet) => value << 8n | BigInt(octet), 0n);
}

function parseV6(text: string): bigint | undefined {
  const tailStart = text.lastIndexOf(":") + 1;
  const tail = parseV4(text.slice(tailStart));
  const hex = tail === undefined
    ? text
    : `${text.slice(0, tailStart)}${(tail >> 16n).toString(16)}:${(tail & 0xffffn).toString(16)}`;
  const [before = [], after, ...more] = hex.split("::").map((half) => half === "" ? [] : half.split(":"));
  const missing = 8 - before.length - (after?.length ?? 0);
  if (more.length > 0 || (after ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...before, ...new Array<string>(missing).fill("0"), ...after ?? []];
  if (!groups.every((group) => /^0*[0-9a-f]{1,4}$/i.test(group))) return undefined;
  return groups.reduce((value, group) => value << 16n | BigInt("0x" + group), 0n);
}

export function parseAddress(text: string): IpAddress | undefined {
  const bits = text.includes(":") ? 128 : 32;
  const value = bits === 32 ? parseV4(text) : parseV6(text);
  return value === undefined ? undefined : { bits, value };
}

/** How many addresses a prefix of `prefixBits` has. */
export function blockSize({ bits }: IpAddress, prefixBits: number): bigint {
  return 1n << BigInt(bits - prefixBits);
}

export function parseNetwork(text: string): IpNetwork | undefined {
  const [, host = "", length] = /^([^/]*)\/(\d+)$/.exec(text) ?? [];
  const address = parseAddress(host);
  const prefixBits = Number(length);
  if (!address || prefixBits > address.bits) return undefined;
  return { ...address, value: address.value - address.value % blockSize(address, prefixBits), prefixBits };
}

/** An IPv6 address of the form `::ffff:a.b.c.d` as that IPv4 address, and any other as it is. */
export function unmapped(address: IpAddress): IpAddress {
  return address.value >> 32n === 0xffffn ? { bits: 32, value: address.value & 0xffffffffn } : address;
}

/** IPv6 as in RFC 5952: the first of the longest runs of two or more zero groups becomes `::`. */
export function formatAddress(address: IpAddress): string {
  const { bits, value } = unmapped(address);
  if (bits === 32) return [24n, 16n, 8n, 0n].map((shift) => value >> shift & 0xffn).join(".");
  const full = Array.from({ length: 8 }, (_, at) => (value >> BigInt(112 - 16 * at) & 0xffffn).toString(16))
    .join(":");
  const [run] = [...full.matchAll(/\b0(?::0)+\b/g)].sort((a, b) => b[0].length - a[0].length);
  if (!run) return full;
  return `${full.slice(0, Math.max(0, run.index - 1))}::${full.slice(run.index + run[0].length + 1)}`;
}

export function formatNetwork(network: IpNetwork): string {
  return `${formatAddress(network)}/${network.prefixBits - (network.bits - unmapped(network).bits)}`;
}
