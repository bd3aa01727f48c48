import { declaredModules } from "../../operations/dependencies/modules.ts";
import { modulesJson, renderModules } from "../../ui/dependencies.ts";
import { renderJson } from "../../ui/mod.ts";
import { type Command, defineCommand } from "../cli/command.ts";
import { DIAGNOSTIC_FLAGS, switchFlag } from "../flags/flags.ts";
import { folderOptions, VARIABLE_FLAGS } from "../flags/shared_flags.ts";

export const command: Command = defineCommand({
  description: "Lists the modules that the configuration calls, with their sources and installed versions.",
  flags: { "json": switchFlag("Print one JSON document."), ...DIAGNOSTIC_FLAGS, ...VARIABLE_FLAGS },
  async run(args, context): Promise<number> {
    const modules = await declaredModules(folderOptions(args, context));
    context.terminal.out(args.flags.json ? renderJson(modulesJson(modules)) : renderModules(modules));
    return 0;
  },
});
