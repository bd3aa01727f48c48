/** The root outputs that an apply stores as the plan has them, without evaluating them. */
import { formatConfigResource } from "../addresses/mod.ts";
import { outputChange, staleOutputChange } from "../runtime/mod.ts";
import type { StateChange } from "../state/mod.ts";
import { isWhollyKnown } from "../values/mod.ts";
import type { ApplyContext } from "./context.ts";

/**
 * The outputs that are removed, and all that a refresh changes. One that a refresh cannot know stays as it is, as
 * with `timestamp()` or a resource that is yet to be created, unless an object behind it is gone.
 */
export function unevaluatedOutputs({ plan, walk: { structure } }: ApplyContext): StateChange[] {
  const gone = new Set(
    plan.drift.filter(({ action, deposed }) => action === "delete" && deposed === undefined)
      .map(({ address }) => formatConfigResource(address)),
  );
  const hasLostObject = (name: string): boolean => {
    const node = structure.nodes.get(`output.${name}`);
    return (node && structure.dependencies.get(node) || []).some((id) => gone.has(id));
  };
  return plan.outputs
    .filter(({ action }) => action === "delete" || (plan.mode === "refresh-only" && action !== "no-op"))
    .flatMap(({ name, action, after }) =>
      action === "update" && !isWhollyKnown(after) && hasLostObject(name)
        ? staleOutputChange(name, after)
        : outputChange(name, after)
    );
}

/**
 * As in Terraform and OpenTofu, an output that the plan knew is stored even if something that it depends on
 * has failed.
 */
export function unreachedOutputs({ plan, walk }: ApplyContext): StateChange[] {
  if (plan.mode !== "normal" || walk.engine.abort.graceful.aborted) return [];
  return plan.outputs
    .filter(({ name, action }) =>
      (action === "create" || action === "update") && !walk.root.outputs.has(name)
    )
    .flatMap(({ name, after }) => outputChange(name, after));
}
