/** Where a connection goes, as a socket takes it. An IPv6 address has no brackets. */
export interface Address {
  readonly host: string;
  readonly port: number;
}

/** The parts of a `URL` that name a server. */
export type UrlOrigin = Readonly<Pick<URL, "protocol" | "hostname" | "port">>;

export function formatAddress({ host, port }: Address): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

export function addressOf(
  { protocol, hostname, port }: UrlOrigin,
  defaultPort: number = protocol === "https:" ? 443 : 80,
): Address {
  return { host: hostname.replace(/^\[|\]$/g, ""), port: Number(port) || defaultPort };
}

export function hostOf({ hostname, port }: UrlOrigin): string {
  return port ? `${hostname}:${port}` : hostname;
}
