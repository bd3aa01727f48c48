/** Keeps holdfast's own secrets, such as the gateway's password, out of providers' errors and logs. */

const secrets = new Set<string>();

/**
 * Registers a secret that holdfast gives to a provider, which may quote it in an error or a log. It stays
 * registered until the process ends, because a provider's last output may be read after the code that made the
 * secret has finished.
 */
export function conceal(secret: string): void {
  secrets.add(secret);
}

export function concealed(text: string): string {
  return secrets.values().reduce((rest, secret) => rest.replaceAll(secret, "(secret)"), text);
}
