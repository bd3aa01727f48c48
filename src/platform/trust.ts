/**
 * The certificate authorities of Deno and of the system. By default Deno trusts only the list that it ships with,
 * which lacks a company's own authority.
 */
export async function trustedAuthorities(): Promise<string[]> {
  const { default: tls } = await import("node:tls");
  return [...new Set([...tls.getCACertificates("default"), ...tls.getCACertificates("system")])];
}

/** Whether a connection failed over a certificate or the TLS protocol, which a retry cannot fix. */
export function isTlsRefusal(
  { code, message }: { readonly code?: unknown; readonly message: string },
): boolean {
  return /CERT|^ERR_(SSL|TLS|OSSL)|^UNABLE_TO|^EPROTO$/.test(String(code)) || /certificate/i.test(message);
}
