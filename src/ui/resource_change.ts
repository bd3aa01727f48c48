import { formatInstance, formatKey, formatLocalResource, formatModule, quote } from "../addresses/mod.ts";
import type { Action, ResourceChange } from "../plan/mod.ts";
import { blockOfObjects } from "../providers/mod.ts";
import type { Schemas } from "../runtime/mod.ts";
import {
  type BlockSchema,
  deepMarks,
  mapMembers,
  nullValue,
  SENSITIVE,
  type Value,
  withMarks,
} from "../values/mod.ts";
import { objectName, printableLine } from "../wording/mod.ts";
import { type DiffContext, looksChanged, renderBlock, symbolOf } from "./diff/mod.ts";
import type { Style } from "./style.ts";

/** Returns the symbol in front of a resource, which is three columns wide. */
export function actionSymbol(action: Action, style: Style): string {
  const [plus, minus] = [symbolOf("create", style), symbolOf("delete", style)];
  switch (action) {
    case "no-op":
      return "   ";
    case "read":
      return ` ${style.cyan("<=")}`;
    case "forget":
      return `  ${style.red(".")}`;
    case "delete-then-create":
      return `${minus}/${plus}`;
    case "create-then-delete":
      return `${plus}/${minus}`;
    case "create-then-forget":
      return `${plus}/${style.red(".")}`;
    default:
      return `  ${symbolOf(action, style)}`;
  }
}

function actionPhrase(change: ResourceChange): string {
  switch (change.action) {
    case "no-op":
      return "will be imported";
    case "create":
      return "will be created";
    case "read":
      return "will be read during apply";
    case "update":
      return "will be updated in-place";
    case "delete":
      return "will be destroyed";
    case "forget":
      return "will be removed from the holdfast state but will not be destroyed";
    default:
      if (change.reason === "replace_because_tainted") return "is tainted, so must be replaced";
      if (change.reason === "replace_by_request") return "will be replaced, as requested";
      if (change.reason === "replace_by_triggers") {
        return "will be replaced due to changes in replace_triggered_by";
      }
      return "must be replaced";
  }
}

function reasonOf({ reason, address, previousAddress }: ResourceChange): string | undefined {
  switch (reason) {
    case "delete_because_no_resource_config":
      return `because ${formatLocalResource(address)} is not in configuration`;
    case "delete_because_no_module":
      return `because ${formatModule(address.module)} is not in configuration`;
    case "delete_because_no_move_target":
      return `because ${previousAddress ? formatInstance(previousAddress) : "it"} was moved to ${
        formatInstance(address)
      }, which is not in configuration`;
    case "delete_because_wrong_repetition":
      if (address.key === undefined) return "because resource uses count or for_each";
      return `because resource does not use ${typeof address.key === "number" ? "count" : "for_each"}`;
    case "delete_because_count_index":
      return `because index ${formatKey(address.key)} is out of range for count`;
    case "delete_because_each_key":
      return `because key ${formatKey(address.key)} is not in for_each map`;
    case "delete_because_enabled_false":
      return "because enabled is false";
    case "read_because_config_unknown":
      return "config refers to values not yet known";
    case "read_because_dependency_pending":
      return "depends on a resource or a module with changes pending";
    case "read_because_check_nested":
      return "config will be reloaded to verify a check block";
    default:
      return undefined;
  }
}

function comments(change: ResourceChange, style: Style): string[] {
  const { action, importing, previousAddress } = change;
  const from = previousAddress && printableLine(formatInstance(previousAddress));
  if (from && action === "no-op") return [style.bold(`${from} has moved to ${objectName(change)}`)];
  const source = importing?.id === undefined ? "by its identity" : `from ${quote(importing.id)}`;
  const notes = [
    action !== "forget" && reasonOf(change),
    action === "create-then-forget" && "the old object will be removed from the state, but not destroyed",
    change.deposed !== undefined && "left over from a partially-failed replacement of this instance",
    change.finishes !== undefined &&
    "an earlier run began this create, and this one finishes it without making a second object",
    from && `moved from ${from}`,
    importing && action !== "no-op" && `imported ${source}`,
    change.generatedConfig !== undefined && "config will be generated",
  ].flatMap((note) => note ? [`(${printableLine(note)})`] : []);
  const cautions = [
    change.mayExist && "(may already exist: an earlier run began to create it and never learnt the result)",
    importing && action.includes("delete") && "Warning: this will destroy the imported resource",
  ].flatMap((caution) => caution ? [style.yellow(caution)] : []);
  return [style.bold(`${objectName(change)} ${actionPhrase(change)}`), ...notes, ...cautions];
}

/**
 * `terraform_data` and its `store` copy `input` to `output` without its marks, and configurations rely on that.
 * This marks the copy as sensitive for display, so that a secret is not shown. In a diff, `other` is the object's
 * other version, and the copy is marked in both or in neither.
 */
export function withCopiesMarked(type: string, value: Value, other: Value = value): Value {
  return type === "terraform_data" ? withOutputMarked(value, other) : value;
}

function withOutputMarked(value: Value, other: Value): Value {
  if (value.kind !== "object") return value;
  const member = (object: Value, name: string): Value =>
    (object.kind === "object" && object.entries.get(name)) || nullValue();
  const sides = [value, other];
  const isSecret = sides.some((side) => !["null", "unknown"].includes(member(side, "output").kind)) &&
    sides.some((side) => deepMarks(member(side, "input")));
  return mapMembers(value, (part, name) => {
    if (name === "store") return withOutputMarked(part, member(other, name));
    return name === "output" && isSecret ? withMarks(part, SENSITIVE) : part;
  });
}

/** What is needed to draw the objects of a plan. */
export interface PlanView {
  readonly schemas: Schemas;
  readonly style: Style;
  readonly showSensitive?: boolean;
}

function blockOf(change: ResourceChange, schemas: Schemas): BlockSchema | undefined {
  const schema = schemas(change.provider.provider, change.address.mode, change.address.type);
  return schema && blockOfObjects(schema, change.before, change.after);
}

function renderObject(change: ResourceChange, { schemas, style, showSensitive }: PlanView): string {
  const { address, action } = change;
  const before = action === "read" ? undefined : withCopiesMarked(address.type, change.before, change.after);
  const pair = {
    before,
    after: action === "forget" ? before : withCopiesMarked(address.type, change.after, change.before),
  };
  const context: DiffContext = {
    style,
    depth: 0,
    replacePaths: change.replacePaths,
    showUnchanged: Boolean(change.importing),
    showSensitive,
  };
  const keyword = address.mode === "managed" ? "resource" : address.mode;
  const body = renderBlock(pair, blockOf(change, schemas), context);
  return `${actionSymbol(action, style)} ${keyword} ${quote(address.type)} ${quote(address.name)} ${body}\n`;
}

/** What will happen to one object, why, and how its attributes change. */
export function renderChange(change: ResourceChange, view: PlanView): string {
  return comments(change, view.style).map((line) => `  # ${line}\n`).join("") + renderObject(change, view);
}

/** Whether a diff of the object would show any change. */
export function isVisible(drift: ResourceChange, schemas: Schemas): boolean {
  return looksChanged(drift, blockOf(drift, schemas));
}

/** What happened to one object outside of holdfast. */
export function renderDrift(change: ResourceChange, view: PlanView): string {
  if (change.action === "no-op") return renderChange(change, view);
  const heading = `${objectName(change)} ${change.action === "delete" ? "has been deleted" : "has changed"}`;
  return `  # ${view.style.bold(heading)}\n${renderObject(change, view)}`;
}
