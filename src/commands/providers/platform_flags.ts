import { PLATFORM } from "../../install/mod.ts";
import type { FolderPlatformOptions } from "../../operations/dependencies/platforms.ts";
import type { CommandContext } from "../cli/command.ts";
import { EVENT_FLAGS, type EventFlags, type Flag, listFlag, type ParsedArguments } from "../flags/flags.ts";
import {
  folderOptions,
  TEST_DIRECTORY_FLAG,
  VARIABLE_FLAGS,
  type VariableFlags,
} from "../flags/shared_flags.ts";

export type PlatformFlags = VariableFlags & EventFlags & {
  readonly "platform": Flag<readonly string[]>;
  readonly "test-directory": Flag<string | undefined>;
};

export const PLATFORM_FLAGS: PlatformFlags = {
  "platform": listFlag(
    "OS_ARCH",
    "A platform to fetch the providers for. Repeatable. Default: this machine's.",
    'a platform such as "darwin_arm64"',
    (text) => /^[a-z\d]+_[a-z\d]+$/.test(text) ? text : undefined,
  ),
  ...EVENT_FLAGS,
  "test-directory": TEST_DIRECTORY_FLAG,
  ...VARIABLE_FLAGS,
};

export function platformOptions(
  args: ParsedArguments<PlatformFlags>,
  context: CommandContext,
): FolderPlatformOptions {
  const given = args.flags.platform;
  return {
    ...folderOptions(args, context),
    tests: { directory: args.flags["test-directory"] },
    platforms: given.length > 0 ? [...new Set(given)] : [PLATFORM],
    signal: context.abort.graceful,
    onEvent: context.terminal.onInit,
  };
}
