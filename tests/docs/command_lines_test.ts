import assert from "node:assert/strict";
import { RUNTIME_FLAGS } from "../../scripts/release/bundle.ts";
import { COMMANDS, UNSUPPORTED_COMMANDS } from "../../src/commands/cli/catalogue.ts";
import { flagsOf } from "../../src/commands/cli/command.ts";
import { type Page, pageAt, PAGES, parsePage, readProjectFile } from "./manual.ts";

const FLAGS = new Map<string, string[]>();
for (const [name, { load }] of COMMANDS) FLAGS.set(name, Object.keys(flagsOf((await load()).command)));
const TASKS = Object.keys(JSON.parse(readProjectFile("deno.json")).tasks);

function codeLines({ spans, blocks }: Page): string[] {
  const typed = blocks.flatMap(({ language, code }) =>
    language === "sh" ? code.split("\n") : language === "console" ? code.match(/^\$ .*/gm) ?? [] : []
  );
  return [...spans, ...typed.map((line) => line.replace(/#.*/, ""))];
}

/** In the prose, a command may stand without "holdfast", and a flag without its command. */
function mistakesIn(line: string): string[] {
  const task = /\bdeno\S* task ([\w:]+)/.exec(line)?.[1];
  if (task !== undefined) return TASKS.includes(task) ? [] : [`task ${task}`];
  const called = /(?:^|[ (])holdfast ([a-z].*)/.exec(line)?.[1];
  const words = (called ?? line).split(/[\s)]+/);
  const command = [words.slice(0, 2).join(" "), words[0]!].find((name) => FLAGS.has(name));
  if (command === undefined && called !== undefined) {
    return UNSUPPORTED_COMMANDS.has(called) ? [] : [words[0]!];
  }
  if (command === undefined && !/^-[a-z]/.test(line)) return [];
  const known = ["help", "chdir", ...(command ? FLAGS.get(command)! : [...FLAGS.values()].flat())];
  return words.flatMap((word) => /^-([a-z][\w-]*)/.exec(word)?.[1] ?? [])
    .filter((flag) => !known.includes(flag)).map((flag) => `${command ?? "any"} -${flag}`);
}

Deno.test("every command, flag and task in the manual exists", () => {
  assert.deepEqual(PAGES.flatMap(codeLines).flatMap(mistakesIn), []);
});

Deno.test("an unknown command, flag or task is found", () => {
  const page = parsePage(
    "page.md",
    "`holdfast fly` `-quick` `plan -json` `deno task no`\n```sh\nA=1 holdfast state rm -raw a # -b\n```",
  );
  assert.deepEqual(codeLines(page).flatMap(mistakesIn), ["fly", "any -quick", "task no", "state rm -raw"]);
});

Deno.test("the manual lists every command, and every one that holdfast lacks", () => {
  const missing = (names: Iterable<string>, path: string) =>
    [...names].filter((name) => !pageAt(path).spans.some((span) => `${span} `.startsWith(`${name} `)));
  assert.deepEqual(missing(COMMANDS.keys(), "docs/commands.md"), []);
  assert.deepEqual(missing(UNSUPPORTED_COMMANDS.keys(), "docs/compatibility.md"), []);
});

Deno.test("the manual runs the bundle with the flags that the installs use", () => {
  const expected = `deno run ${RUNTIME_FLAGS.join(" ")} dist/holdfast.js`;
  assert.ok(codeLines(pageAt("docs/installing.md")).some((line) => line.startsWith(expected)), expected);
});
