import { fail } from "../../diagnostics/mod.ts";
import { singleModule, wholeConfiguration } from "../../operations/inspect/configuration.ts";
import type { Shown } from "../../operations/mod.ts";
import { readToShow } from "../../operations/show.ts";
import { relevantDrift } from "../../plan/relevance/mod.ts";
import {
  noStateJson,
  planJson,
  singleModuleJson,
  stateJson,
  wholeConfigurationJson,
} from "../../ui/json/mod.ts";
import { renderJson, renderPlan, type Style } from "../../ui/mod.ts";
import { renderState } from "../../ui/state.ts";
import type { Json } from "../../values/mod.ts";
import { printable } from "../../wording/mod.ts";
import { type Command, defineCommand } from "../cli/command.ts";
import { writeJsonInto } from "../cli/json_into.ts";
import { DIAGNOSTIC_FLAGS, DOCUMENT_FILE_FLAG, pathFlag, switchFlag } from "../flags/flags.ts";
import { folderOptions, SHOW_SENSITIVE_FLAG, VARIABLE_FLAGS } from "../flags/shared_flags.ts";

function asJson(shown: Shown): Json {
  if (shown.kind === "plan") return planJson(shown);
  return shown.kind === "state" ? stateJson(shown.state, shown.schemas) : noStateJson();
}

function asText(shown: Shown, style: Style, showSensitive: boolean): string {
  if (shown.kind === "state") return renderState(shown.state, shown.schemas, style, showSensitive);
  if (shown.kind !== "plan") return "No state.\n";
  return renderPlan(shown.plan, shown.schemas, style, { relevantDrift: relevantDrift(shown), showSensitive });
}

export const command: Command = defineCommand({
  description:
    "Shows a saved plan, a state file or an encrypted journal, or without FILE the folder's state. It takes no lock.",
  operand: "FILE",
  flags: {
    "json": switchFlag("Print the JSON format of Terraform and OpenTofu. It includes sensitive values."),
    "json-into": DOCUMENT_FILE_FLAG,
    "plan": pathFlag("Show this saved plan, in place of FILE."),
    "state": switchFlag("Show the folder's state, which is the default."),
    "config": switchFlag("Show the configuration, with all of its modules. It needs -json."),
    "module": pathFlag("Show the one module in this folder, which needs no init. It needs -json."),
    "show-sensitive": SHOW_SENSITIVE_FLAG,
    ...DIAGNOSTIC_FLAGS,
    ...VARIABLE_FLAGS,
  },
  async run(args, context): Promise<number> {
    const { flags: { json, plan, state, config, module, ...flags }, given, operands: [file] } = args;
    const { terminal } = context;
    if ([file, plan, state, config, module].filter(Boolean).length > 1) {
      fail(
        "Incompatible flags",
        "Each of FILE, -plan, -state, -config and -module says what to show. Give only one.",
      );
    }
    const options = folderOptions({ flags, given }, context);
    if (config || module !== undefined) {
      if (!json) fail("JSON output required", "A configuration can be shown only as JSON. Add -json.");
      const document = module === undefined
        ? wholeConfigurationJson(await wholeConfiguration(options, context.abort.urgent))
        : singleModuleJson(await singleModule(options, module));
      terminal.out(renderJson(document));
      return 0;
    }
    const shown = await readToShow(options, plan ?? file, context);
    await writeJsonInto(
      context.dir,
      flags["json-into"],
      () => shown.kind === "journal" ? `${shown.records.join("\n")}\n` : renderJson(asJson(shown)),
    );
    if (shown.kind === "journal") terminal.out(printable(`${shown.records.join("\n")}\n`));
    else if (json) terminal.out(renderJson(asJson(shown)));
    else terminal.out(asText(shown, terminal.style, flags["show-sensitive"]));
    return 0;
  },
});
