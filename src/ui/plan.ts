import { quote } from "../addresses/mod.ts";
import { type Action, hasChanges, type OutputChange, type Plan, type ResourceChange } from "../plan/mod.ts";
import type { Schemas } from "../runtime/mod.ts";
import { withoutMarks } from "../values/mod.ts";
import { printable } from "../wording/mod.ts";
import { type DiffContext, labelOf, looksChanged, padding, renderOutputChange, row } from "./diff/mod.ts";
import { isShown, planTotals, renderNoChanges } from "./plan_summary.ts";
import { actionSymbol, isVisible, type PlanView, renderChange, renderDrift } from "./resource_change.ts";
import type { Style } from "./style.ts";

const LEGEND: readonly (readonly [Action, string])[] = [
  ["create", "create"],
  ["update", "update in-place"],
  ["delete", "destroy"],
  ["delete-then-create", "destroy and then create replacement"],
  ["create-then-delete", "create replacement and then destroy"],
  ["create-then-forget", "create replacement and then forget"],
  ["read", "read (data resources)"],
  ["forget", "forget"],
];

// Bots find the parts of a plan by these sentences and rules, so they read as in Terraform and OpenTofu.
const RULE = `${"─".repeat(77)}\n`;
const BEFORE_LEGEND = `holdfast used the selected providers to generate the following execution
plan. Resource actions are indicated with the following symbols:
`;
const BEFORE_DRIFT = `holdfast detected the following changes made outside of holdfast since the
last "holdfast apply" which may have affected this plan:
`;
const AFTER_DRIFT = `
Unless you have made equivalent changes to your configuration, or ignored the
relevant attributes using ignore_changes, the following plan may include
actions to undo or respond to these changes.
`;
const AFTER_REFRESH = `
This is a refresh-only plan, so holdfast will not take any actions to undo
these. If you were expecting these changes then you can apply this plan to
record the updated values in the holdfast state without changing any remote
objects.
`;
const ONLY_OUTPUTS = `You can apply this plan to save these new output values to the holdfast
state, without changing any real infrastructure.
`;
const FAILED = "holdfast encountered an error while generating this plan.";
const NOT_SAVED = `Note: You didn't use the -out option to save this plan, so holdfast can't
guarantee to take exactly these actions if you run "holdfast apply" now.
`;

function actionSections(changes: readonly ResourceChange[], view: PlanView, failed?: boolean): string[] {
  if (changes.length === 0) return [];
  const used = new Set(changes.map(({ action }) => action));
  const legend = LEGEND.filter(([action]) => used.has(action))
    .map(([action, meaning]) => `${actionSymbol(action, view.style)} ${meaning}\n`).join("");
  return [
    ...(legend ? [BEFORE_LEGEND + legend] : []),
    failed
      ? "holdfast planned the following actions, but then encountered a problem:\n"
      : "holdfast will perform the following actions:\n",
    ...changes.map((change) => renderChange(change, view)),
    `${view.style.bold("Plan:")} ${planTotals(changes).text}\n`,
  ];
}

/** Outside a refresh-only plan, drift is shown only where it may have led to a change. */
function driftSections({ mode, drift }: Plan, relevant: readonly ResourceChange[], view: PlanView): string[] {
  const { style, schemas } = view;
  const shown = mode === "refresh-only" ? drift : relevant.filter((each) => isVisible(each, schemas));
  if (shown.length === 0) return [];
  return [
    `${style.bold(`${style.cyan("Note:")} Objects have changed outside of holdfast`)}\n`,
    BEFORE_DRIFT,
    ...shown.map((change) => renderDrift(change, view)),
    mode === "refresh-only" ? AFTER_REFRESH : AFTER_DRIFT,
  ];
}

/** Whether the value itself changes, and not only its type or whether it is sensitive. */
function changesValue({ before, after }: OutputChange): boolean {
  return looksChanged({ before: withoutMarks(before), after: withoutMarks(after) });
}

/** An output that keeps its value is listed only if the plan has nothing else to show. */
function outputSections({ outputs }: Plan, alone: boolean, { style, showSensitive }: PlanView): string[] {
  const context: DiffContext = { style, depth: 0, replacePaths: [], showUnchanged: false, showSensitive };
  const changed = outputs.filter(({ action }) => action !== "no-op");
  const visible = changed.filter(changesValue);
  const pad = padding(outputs.map(({ name }) => name));
  const rows = (alone && visible.length === 0 ? changed : visible).map((output) => {
    const edit = output.before.kind === "null"
      ? "create"
      : output.after.kind === "null"
      ? "delete"
      : "update";
    return `${row(context, edit, `${pad(labelOf(output.name))} = ${renderOutputChange(output, context)}`)}\n`;
  });
  return rows.length === 0 ? [] : [`Changes to Outputs:\n${rows.join("")}`];
}

export interface PlanTextOptions {
  /** The drift that may have led to the changes. */
  readonly relevantDrift?: readonly ResourceChange[];
  readonly showSensitive?: boolean;
  /** The plan has errors, which follow its text. */
  readonly failed?: boolean;
}

/** The whole plan for a person to approve. It begins with an empty line. */
export function renderPlan(
  plan: Plan,
  schemas: Schemas,
  style: Style,
  { relevantDrift = [], showSensitive, failed }: PlanTextOptions = {},
): string {
  const changes = plan.changes.filter(isShown);
  if (failed && changes.length === 0) {
    return `\n${style.bold(style.red("Planning failed."))} ${style.bold(FAILED)}\n\n`;
  }
  if (!hasChanges(plan)) return renderNoChanges(plan, style);
  const view: PlanView = { schemas, style, showSensitive };
  const drift = driftSections(plan, relevantDrift, view);
  const outputs = outputSections(plan, changes.length === 0, view);
  const effects = [...actionSections(changes, view, failed), ...outputs];
  if (changes.length === 0 && outputs.length > 0) effects.push(ONLY_OUTPUTS);
  const rule = drift.length > 0 && effects.length > 0 ? [style.dim(RULE)] : [];
  return `\n${[...drift, ...rule, ...effects].join("\n")}`;
}

/** What follows a plan with changes: how to apply it, if it was saved as `path`. */
export function renderNextStep(path: string | undefined, style: Style): string {
  const advice = path === undefined ? NOT_SAVED : `Saved the plan to: ${printable(path)}

To perform exactly these actions, run the following command to apply:
    holdfast apply ${quote(path)}
`;
  return `\n${style.dim(RULE)}\n${advice}`;
}
