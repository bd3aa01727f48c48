/** The message leaves out the address, which may hold a password. */
export class InvalidProxyError extends Error {
  constructor(source: string) {
    super(`${source} must be an http, https or socks5 URL`);
  }
}

/** Whether a connection failed over a certificate or the TLS protocol. */
export function isTlsRefusal(
  { code, message }: { readonly code?: unknown; readonly message: string },
): boolean {
  return /CERT|^ERR_(SSL|TLS|OSSL)|^UNABLE_TO|^EPROTO$/.test(String(code)) || /certificate/i.test(message);
}

/** Whether a request failed before it was sent, in a way that a retry cannot fix. */
export function isPermanentFault(thrown: unknown): boolean {
  return thrown instanceof InvalidProxyError || (thrown instanceof Error && isTlsRefusal(thrown));
}
