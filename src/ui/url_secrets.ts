/** A module's source may hold credentials. The mask keeps the length, so that the carets stay in place. */
export function maskUrlSecrets(code: string): string {
  return code.replace(
    /(?<=https?:\/\/)[^\s"/{]+(?=@)|(?<=[?&]sshkey=)[^\s"&?{]+(?![^\s"&?])/gi,
    (secret) => "*".repeat(secret.length),
  );
}
