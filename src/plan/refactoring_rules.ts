/** Mistakes that pass `validate` and stop a plan, as they do in Terraform and OpenTofu. */
import { blockTarget, type Target, targetContains, withoutKeys } from "../addresses/mod.ts";
import { checkRemoved, type Import, walkConfig } from "../config/mod.ts";
import { type Diagnostic, error, throwIfErrors } from "../diagnostics/mod.ts";
import { importTargetId } from "../runtime/mod.ts";
import type { Planning } from "./planning.ts";

/** Whether `target` includes the resource that an import names, whatever the keys. */
function covers(target: Target, { to }: Import): boolean {
  const address = { module: withoutKeys(to.module), mode: "managed", type: to.type, name: to.name } as const;
  return targetContains(blockTarget(target), address);
}

/** Whether an import of the root module is in a plan with these `targets`. */
export function isTargeted(block: Import, targets: readonly Target[]): boolean {
  return targets.length === 0 || targets.some((target) => covers(target, block));
}

/** Whether an import of the root module names a resource whose block `-generate-config-out` can write. */
export function canGenerate({ to }: Import): boolean {
  return to.module.length === 0 && to.key === undefined;
}

/** Throws if an `import` block names what is not declared, or a `removed` block what still is. */
export function checkRefactoringBlocks({ walk, mode }: Planning, targets: readonly Target[]): void {
  const problems: Diagnostic[] = [];
  const root = walk.engine.config;
  for (const config of walkConfig(root)) checkRemoved(config, problems);
  for (const node of mode === "refresh-only" ? [] : walk.structure.nodes.values()) {
    if (node.kind !== "import") continue;
    const { config, block } = node;
    const id = importTargetId(config, block);
    // Only a resource whose block could be generated may be missing outside the targets.
    const isSingle = config === root && canGenerate(block);
    if (walk.structure.nodes.has(id) || (isSingle && !isTargeted(block, targets))) continue;
    const other = isSingle ? ", or have one written with plan -generate-config-out=FILE" : "";
    problems.push(
      error("Import target is not declared", `Write a resource block for ${id} first${other}.`, block.range),
    );
  }
  throwIfErrors(problems);
}
