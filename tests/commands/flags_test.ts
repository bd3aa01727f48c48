import assert from "node:assert/strict";
import { environmentArgs, splitWords } from "../../src/commands/cli/environment_args.ts";
import {
  countFlag,
  durationFlag,
  listFlag,
  parseArguments,
  switchFlag,
} from "../../src/commands/flags/flags.ts";

const TABLE = {
  lock: switchFlag("", true),
  json: switchFlag(""),
  wait: durationFlag(""),
  jobs: countFlag("", 10),
  var: listFlag("", "", "text", (text) => text),
};
const parse = (...words) => parseArguments("try", TABLE, words);

Deno.test("flags take one dash or two, and a value after = or as the next word", () => {
  const { flags, operands } = parse(
    "--json",
    "name",
    "-lock=false",
    "-var",
    "a=b=c",
    "--var=-d",
    "-jobs",
    "3",
  );
  assert.deepEqual(flags, { lock: false, json: true, wait: 0, jobs: 3, var: ["a=b=c", "-d"] });
  assert.deepEqual(operands, ["name"]);
});

Deno.test("the last of a repeated flag wins, and -- ends the flags", () => {
  const { flags, operands } = parse("-lock=false", "-lock", "--", "-json");
  assert.deepEqual([flags.lock, flags.json, operands], [true, false, ["-json"]]);
});

Deno.test("durations add up their parts", () => {
  const cases = { "0": 0, "90s": 90_000, "1h30m": 5_400_000, "1.5s": 1500, "250ms": 250 };
  for (const [text, expectedMs] of Object.entries(cases)) {
    assert.equal(parse(`-wait=${text}`).flags.wait, expectedMs);
  }
});

Deno.test("a wrong flag or value is refused by name", () => {
  for (const word of ["-wait=5", "-wait=", "-wait=-1s", "-wait=1sx", "-jobs=0", "-jobs=1.5", "-lock=maybe"]) {
    assert.throws(() => parse(word), new RegExp(`Invalid value for ${word.split("=")[0]}`));
  }
  assert.throws(() => parse("-jobs"), /Missing value for -jobs/);
  assert.throws(() => parse("-constructor=x"), /Unsupported flag -constructor/);
  assert.throws(() => parse("-chdir=x"), /goes before the command/);
});

Deno.test("TF_CLI_ARGS is split as a shell would, without expansion", () => {
  assert.deepEqual(splitWords(String.raw` -var 'a=b c' -target="x[\"k\"]" d\ e '' $HOME "C:\dir" `), [
    "-var",
    "a=b c",
    '-target=x["k"]',
    "d e",
    "",
    "$HOME",
    String.raw`C:\dir`,
  ]);
  assert.throws(() => environmentArgs("plan", { TF_CLI_ARGS_plan: "'open" }), /Invalid TF_CLI_ARGS_plan/);
});

Deno.test("a command's own TF_CLI_ARGS come before the general ones", () => {
  const env = { TF_CLI_ARGS: "-b", TF_CLI_ARGS_state_pull: "-a", TF_CLI_ARGS_plan: "-c" };
  assert.deepEqual(environmentArgs("state pull", env), ["-a", "-b"]);
});
