/** Deno by itself trusts only the list that it ships with, and no company's own authority. */
export async function trustedAuthorities(): Promise<string[]> {
  const { default: tls } = await import("node:tls");
  return [...new Set([...tls.getCACertificates("default"), ...tls.getCACertificates("system")])];
}

/** Whether a connection failed over a certificate or the TLS protocol, which another try does not mend. */
export function isTlsRefusal(
  { code, message }: { readonly code?: unknown; readonly message: string },
): boolean {
  return /CERT|^ERR_(SSL|TLS|OSSL)|^UNABLE_TO|^EPROTO$/.test(String(code)) || /certificate/i.test(message);
}
