import { formatInstance } from "../../addresses/mod.ts";
import type { ApplySummary, RunStatistics } from "../../operations/mod.ts";
import type { Action, ActionReason, Plan, PlanMode, ResourceChange } from "../../plan/mod.ts";
import { type Json, type Type, typeToJson, valueToJson } from "../../values/mod.ts";
import { isShown, planTotals, summaryLine } from "../plan_summary.ts";
import { resourceJson, type UiEvent } from "./event.ts";

const ACTIONS: Readonly<Record<Action, string>> = {
  "no-op": "noop",
  "create": "create",
  "read": "read",
  "update": "update",
  "delete": "delete",
  "delete-then-create": "replace",
  "create-then-delete": "replace",
  "create-then-forget": "replace",
  "forget": "remove",
};

/** The reasons that events spell differently from a JSON plan. All others are spelled the same. */
const REASONS: Readonly<Partial<Record<ActionReason, string>>> = {
  replace_because_tainted: "tainted",
  replace_because_cannot_update: "cannot_update",
  replace_by_request: "requested",
  replace_by_triggers: "replace_triggered_by",
};

function actionOf({ action, importing, previousAddress }: ResourceChange): string {
  return action !== "no-op" ? ACTIONS[action] : importing ? "import" : previousAddress ? "move" : "noop";
}

function changeEvent(type: "planned_change" | "resource_drift", change: ResourceChange): UiEvent {
  const { address, previousAddress, reason, importing } = change;
  const action = actionOf(change);
  const what = type === "planned_change" ? `Plan to ${action}` : `Drift detected (${action})`;
  const details = {
    resource: resourceJson(address),
    ...(previousAddress && { previous_resource: resourceJson(previousAddress) }),
    action,
    ...(reason && { reason: REASONS[reason] ?? reason }),
    ...(importing && { importing: { ...(importing.id && { id: importing.id }) } }),
    ...(change.generatedConfig && { generated_config: change.generatedConfig }),
  };
  return { type, message: `${formatInstance(address)}: ${what}`, fields: { change: details } };
}

function outputsEvent(outputs: readonly (readonly [string, Json])[]): UiEvent {
  const fields = { outputs: Object.fromEntries(outputs) };
  return { type: "outputs", message: `Outputs: ${outputs.length}`, fields };
}

function statisticsFields(statistics: RunStatistics | undefined): Record<string, number> {
  return {
    ...(statistics?.savedCalls ? { saved_calls: statistics.savedCalls } : {}),
    ...(statistics?.retriedSteps ? { retried_steps: statistics.retriedSteps } : {}),
  };
}

export function planEvents(plan: Plan, statistics?: RunStatistics, failed: boolean = false): UiEvent[] {
  const changes = plan.changes.filter(isShown);
  // A summary of nothing would read as "no changes".
  if (failed && changes.length === 0) return [];
  const { counts, text } = planTotals(changes);
  const outputs = plan.outputs.map(({ name, action, before, after }): [string, Json] => [
    name,
    { sensitive: (action === "delete" ? before : after).marks !== 0, action: ACTIONS[action] },
  ]);
  return [
    ...plan.drift.map((change) => changeEvent("resource_drift", change)),
    ...changes.map((change) => changeEvent("planned_change", change)),
    {
      type: "change_summary",
      message: `Plan: ${text}`,
      fields: { changes: { ...counts, operation: "plan" }, ...statisticsFields(statistics) },
    },
    ...(outputs.length > 0 ? [outputsEvent(outputs)] : []),
  ];
}

export function summaryEvent(mode: PlanMode, summary: ApplySummary): UiEvent {
  const changes = {
    add: summary.added,
    change: summary.changed,
    import: summary.imported,
    remove: summary.destroyed,
    forget: summary.forgotten,
    operation: mode === "destroy" ? "destroy" : "apply",
  };
  return {
    type: "change_summary",
    message: summaryLine(mode, summary),
    fields: { changes, ...statisticsFields(summary.statistics) },
  };
}

function namesAttributes(type: Type): boolean {
  if (type.kind === "tuple") return type.elements.some(namesAttributes);
  return "element" in type ? namesAttributes(type.element) : type.kind === "object";
}

/**
 * Events end up in logs, so a sensitive output is given without its value, and without a type that would
 * reveal its keys.
 */
export function storedOutputsEvent(outputs: ApplySummary["outputs"]): UiEvent {
  return outputsEvent([...outputs].map(([name, { value, sensitive }]): [string, Json] => [
    name,
    sensitive
      ? { sensitive, type: namesAttributes(value.type) ? "dynamic" : typeToJson(value.type) }
      : { sensitive, type: typeToJson(value.type), value: valueToJson(value) },
  ]));
}
