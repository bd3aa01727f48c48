/** Mistakes that pass `validate` and stop a plan, as they do in Terraform and OpenTofu. */
import { type Target, targetContains } from "../addresses/mod.ts";
import { checkRemoved, type Import, walkConfig } from "../config/mod.ts";
import { type Diagnostic, error, throwIfErrors } from "../diagnostics/mod.ts";
import { importTargetId } from "../runtime/mod.ts";
import type { Planning } from "./planning.ts";

/** Whether `target` includes the resource that an import names, whatever the keys. */
function covers(target: Target, { to }: Import): boolean {
  const unkeyed = (module: readonly { name: string }[]): { name: string }[] =>
    module.map(({ name }) => ({ name }));
  const key = target.kind === "resource" ? target.key : undefined;
  return targetContains({ ...target, module: unkeyed(target.module) }, {
    ...to,
    mode: "managed",
    module: unkeyed(to.module),
    key,
  });
}

/** Throws if an `import` block names what is not declared, or a `removed` block what still is. */
export function checkRefactoringBlocks({ walk, mode }: Planning, targets: readonly Target[]): void {
  const problems: Diagnostic[] = [];
  const root = walk.engine.config;
  for (const config of walkConfig(root)) checkRemoved(config, problems);
  for (const block of mode === "refresh-only" ? [] : root.module.imports) {
    const id = importTargetId(block);
    // Terraform could generate the block of a single root resource, so only that one may be missing outside the targets.
    const isSingle = block.to.module.length === 0 && block.to.key === undefined;
    const isSelected = !isSingle || targets.length === 0 || targets.some((target) => covers(target, block));
    if (!isSelected || walk.structure.nodes.has(id)) continue;
    problems.push(
      error("Import target is not declared", `Write a resource block for ${id} first.`, block.range),
    );
  }
  throwIfErrors(problems);
}
