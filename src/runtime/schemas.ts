import { type ProviderAddress, providerIdentity, type ResourceMode } from "../addresses/mod.ts";
import type { ProviderSchema, ResourceSchema } from "../providers/mod.ts";
import type { ProviderSource } from "./provider_pool.ts";

export type Schemas = (
  provider: ProviderAddress,
  mode: ResourceMode,
  type: string,
) => ResourceSchema | undefined;

/** The schemas of `providers` by `providerIdentity`, each fetched once and all at the same time. */
export async function fetchSchemas(
  providers: Iterable<ProviderAddress>,
  fetchOne: (provider: ProviderAddress) => Promise<ProviderSchema>,
): Promise<ReadonlyMap<string, ProviderSchema>> {
  const distinct = new Map<string, ProviderAddress>();
  for (const provider of providers) distinct.set(providerIdentity(provider), provider);
  return new Map(
    await Promise.all([...distinct].map(async ([key, each]) => [key, await fetchOne(each)] as const)),
  );
}

/** Loads the schemas of `providers`, and returns a synchronous lookup for rendering. */
export async function loadSchemas(
  source: ProviderSource,
  providers: Iterable<ProviderAddress>,
): Promise<Schemas> {
  const schemas = await fetchSchemas(providers, (provider) => source(provider).schema());
  return (provider, mode, type) => schemas.get(providerIdentity(provider))?.resource(mode, type);
}
