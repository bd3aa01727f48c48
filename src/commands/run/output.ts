import { quote } from "../../addresses/mod.ts";
import { fail, warning } from "../../diagnostics/mod.ts";
import { openStateFolder } from "../../operations/folder/state_folder.ts";
import { readState } from "../../persist/mod.ts";
import { renderJson, renderLiteral, renderOutputs, renderOutputsJson, renderRaw } from "../../ui/mod.ts";
import { valueToJson } from "../../values/mod.ts";
import { printable } from "../../wording/mod.ts";
import { type Command, defineCommand } from "../cli/command.ts";
import { writeJsonInto } from "../cli/json_into.ts";
import { DIAGNOSTIC_FLAGS, DOCUMENT_FILE_FLAG, pathFlag, switchFlag } from "../flags/flags.ts";
import { folderOptions, SHOW_SENSITIVE_FLAG, VARIABLE_FLAGS } from "../flags/shared_flags.ts";

export const command: Command = defineCommand({
  description: "Prints the root module's outputs from the state. A sensitive one is shown only when it is " +
    "asked for by NAME, or with -json or -show-sensitive.",
  operand: "NAME",
  flags: {
    "json": switchFlag("Print JSON."),
    "json-into": DOCUMENT_FILE_FLAG,
    "raw": switchFlag("Print one string, number or bool as it is, without quotes or a line end."),
    "state": pathFlag("Read this state file."),
    "show-sensitive": SHOW_SENSITIVE_FLAG,
    ...DIAGNOSTIC_FLAGS,
    ...VARIABLE_FLAGS,
  },
  async run(args, context): Promise<number> {
    const { flags, operands: [name] } = args;
    const { terminal } = context;
    if (flags.raw && flags.json) {
      fail("Incompatible flags", "-raw and -json cannot be used together. Choose one.");
    }
    if (flags.raw && name === undefined) {
      fail("Output name required", "-raw prints one output. Give its name.");
    }
    const folder = await openStateFolder(folderOptions(args, context));
    const { outputs } = (await readState(folder.backend)).state;

    if (name === undefined) {
      await writeJsonInto(context.dir, flags["json-into"], () => renderOutputsJson(outputs));
      terminal.out(flags.json ? renderOutputsJson(outputs) : renderOutputs(outputs, flags["show-sensitive"]));
      if (outputs.size === 0 && !flags.json) {
        terminal.report([warning("No outputs found", 'Add an output block, then run "holdfast apply".')]);
      }
      return 0;
    }
    const { value } = outputs.get(name) ?? fail(
      `Output ${quote(name)} not found`,
      'The state has no such output. One that is new in the configuration is stored by "holdfast apply".',
    );
    await writeJsonInto(context.dir, flags["json-into"], () => renderJson(valueToJson(value)));
    if (flags.raw) {
      terminal.out(terminal.interactive ? printable(renderRaw(name, value)) : renderRaw(name, value));
    } else terminal.out(flags.json ? renderJson(valueToJson(value)) : `${renderLiteral(value)}\n`);
    return 0;
  },
});
