const UNIT_MS: Readonly<Record<string, number>> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  ms: 1,
  s: 1e3,
  m: 6e4,
  h: 36e5,
};

/** Reads a duration as Terraform and OpenTofu write it, such as `90s` or `1h30m`; undefined for other text. */
export function parseDurationMs(text: string): number | undefined {
  const parts = [...text.matchAll(/(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy)];
  if (text !== "0" && (text === "" || parts.map(([part]) => part).join("") !== text)) return undefined;
  return parts.reduce((sumMs, [, amount, unit]) => sumMs + Number(amount) * UNIT_MS[unit!]!, 0);
}
