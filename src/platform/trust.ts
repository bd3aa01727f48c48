/**
 * The certificate authorities of Deno and of the system. By default Deno trusts only the list that it ships with,
 * which lacks a company's own authority.
 */
export async function trustedAuthorities(): Promise<string[]> {
  const { default: tls } = await import("node:tls");
  return [...new Set([...tls.getCACertificates("default"), ...tls.getCACertificates("system")])];
}

/**
 * The first TLS handshake of a process stops it for 45 ms, while Deno seeds its source of randomness. Making a key
 * does that on another thread, so call this before other slow work, such as loading a client.
 */
export function warmUpTls(): void {
  void crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);
}
