/** Environment variables by name. */
export type Environment = Readonly<Record<string, string | undefined>>;

type Variables = Record<string, string>;

/**
 * The variables of this process, with `overrides` on top. On Windows names that differ only in case are one
 * variable, which any spelling reads. Each keeps its own spelling, since the case of `TF_VAR_name` counts.
 */
export function processEnvironment(overrides: Readonly<Variables> = {}): Variables {
  const variables = { ...Deno.env.toObject(), ...overrides };
  if (Deno.build.os !== "windows") return variables;
  const entries = [...Object.entries(variables), ...Object.entries(overrides)];
  const byUpperCase = new Map(entries.map((entry) => [entry[0].toUpperCase(), entry]));
  return new Proxy(Object.fromEntries(byUpperCase.values()), {
    get: (own, name) => Reflect.get(own, name) ?? byUpperCase.get(String(name).toUpperCase())?.[1],
  });
}
