import { type InstanceAddress, targetContains, withoutKeys } from "../addresses/mod.ts";
import type { Config, RemovedBlock } from "../config/mod.ts";

/** The `removed` block that covers an address, with the module that holds it. The outermost one decides. */
export function removedBlockFor(
  root: Config,
  address: InstanceAddress,
): { config: Config; block: RemovedBlock } | undefined {
  let config: Config | undefined = root;
  for (
    let module = withoutKeys(address.module);
    config !== undefined;
    module = module.slice(1)
  ) {
    const block = config.module.removed.find(({ from }) => targetContains(from, { ...address, module }));
    if (block !== undefined) return { config, block };
    config = module[0] && config.children.get(module[0].name);
  }
  return undefined;
}
