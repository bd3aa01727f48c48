import assert from "node:assert/strict";
import { homedir } from "node:os";
import { join } from "node:path";
import { type DiagnosticError, formatRange } from "../../../src/diagnostics/mod.ts";
import { temporaryFolder } from "../../support/folder.ts";
import { testOnPosix } from "../../support/tools.ts";
import { assertAnswers, calculator, REFUSED } from "./answers.ts";

Deno.test("files are read from the base folder, byte for byte", async () => {
  await using folder = await temporaryFolder({ "d/a": "\ufeffa\r\n", binary: Uint8Array.of(0xff) });
  await assertAnswers([
    ['file("d/a")', "\ufeffa\r\n"],
    ['file("binary")', REFUSED],
    ['file("none")', REFUSED],
    ['filebase64("binary")', "/w=="],
    ['filemd5("binary")', "00594fd4f42ba43fc1ca0427a0576295"],
    ['filesha256("d/a") == sha256(file("d/a"))', true],
    ['filebase64sha512("d/a") == base64sha512(file("d/a"))', true],
    ['[fileexists("d/a"), fileexists("none")]', [true, false]],
    ['fileexists("d")', REFUSED],
    ['abspath("d/../x")', folder.join("x").replaceAll("\\", "/")],
  ], folder.path);
});

Deno.test("paths are cut and cleaned as the peers do", () =>
  assertAnswers([
    ['[basename(""), basename("a/b/"), basename("a/.")]', [".", "b", "."]],
    ['[dirname(""), dirname("a/b/"), dirname("a/../b")]', [".", join("a", "b"), "."]],
    ['pathexpand("~/a/../b/")', join(homedir(), "b")],
    ['pathexpand("~other")', REFUSED],
  ]));

Deno.test("fileset matches regular files with the peers' patterns", async () => {
  const names = [".h", "b/c/w.txt", "b/z.txt", "p(1)+.txt", "x.txt", "y.md"];
  await using folder = await temporaryFolder(Object.fromEntries(names.map((name) => [`a/${name}`, ""])));
  await assertAnswers([
    ['fileset("a", "**")', names],
    ['fileset("a", "**/b/**/*.txt")', ["b/c/w.txt", "b/z.txt"]],
    ['fileset("a", "**.txt")', ["p(1)+.txt", "x.txt"]],
    ['fileset("a", "p(1)+.*")', ["p(1)+.txt"]],
    ['fileset("a", "[^xp]*")', [".h", "y.md"]],
    ['fileset("a", "[a-y].???")', ["x.txt"]],
    ['fileset("a", "{b/*,x}.txt")', ["b/z.txt", "x.txt"]],
    ['fileset("a/b", "../*.md")', ["../y.md"]],
    ['fileset("*", "x.txt")', ["../a/x.txt"]],
    ['fileset("none", "*")', []],
    ['fileset("a", "[")', REFUSED],
    ['fileset("a", "{")', REFUSED],
  ], folder.path);
});

Deno.test("fileset ends on patterns that a backtracking search would never finish", async () => {
  const name = "a".repeat(100);
  await using folder = await temporaryFolder({ [name]: "" });
  await assertAnswers([
    [`fileset(".", "${"*a".repeat(40)}*b")`, []],
    [`fileset(".", "${"*[a-c]*?".repeat(40)}")`, [name]],
    [`fileset(".", "${"**/".repeat(100_000)}a*")`, [name]],
    [`fileset(".", "${"[".repeat(300_000)}")`, REFUSED],
    [`fileset(".", "${"{a}".repeat(300_000)}")`, REFUSED],
    ['fileset(".", "[z-a]")', REFUSED],
  ], folder.path);
});

testOnPosix("fileset follows links, but not round a loop", async () => {
  await using folder = await temporaryFolder({ "a/x": "", "b/y": "" });
  Deno.symlinkSync(folder.join("b"), folder.join("a/other"), { type: "dir" });
  Deno.symlinkSync(folder.join("a"), folder.join("a/self"), { type: "dir" });
  assert.deepEqual((await calculator({ baseDir: folder.path })).answer('fileset("a", "**")'), [
    "other/y",
    "x",
  ]);
});

const TEMPLATES = {
  text: "\ufeffa${upper(x)}",
  lone: "${x}",
  untaken: "\n${false ? y : 1}",
  countdown: '%{ for i in range(min(n, 1)) }${templatefile("countdown", { n = n - 1 })}%{ endfor }.',
  twice: '${templatefile("twice", {})}${try(templatefile("twice", {}), "")}',
};

Deno.test("a template sees its variables and all functions, and nothing else", async () => {
  await using folder = await temporaryFolder(TEMPLATES);
  await assertAnswers([
    ['templatefile("text", { x = "b" })', "aB"],
    ['templatefile("lone", { x = [1] })', [1]],
    ['[for x in [1] : templatefile("lone", {})]', REFUSED],
    ['templatefile("untaken", {})', REFUSED],
    ['templatefile("lone", { x = 1, "a b" = 2 })', REFUSED],
    ['templatefile("lone", [1])', REFUSED],
    ['templatefile("countdown", { n = 3 })', "...."],
    ['issensitive(templatefile("text", { x = 1, unused = sensitive(1) }))', true],
    ['issensitive(templatefile(sensitive("text"), { x = 1 }))', true],
    ['[for t in ["$${x}", "<$${x}>"] : templatestring(t, { x = 1 })]', ["1", "<1>"]],
  ], folder.path);
});

Deno.test("endless recursion of templates is refused, and later templates still work", async () => {
  await using folder = await temporaryFolder(TEMPLATES);
  const { value, answer } = await calculator({ baseDir: folder.path });
  assert.throws(() => value('templatefile("twice", {})'), /more than 100 deep/);
  assert.equal(answer('templatefile("countdown", { n = 99 })'), ".".repeat(100));
});

Deno.test("an error points into the template file, but never shows a sensitive template", async () => {
  await using folder = await temporaryFolder(TEMPLATES);
  const { value } = await calculator({ baseDir: folder.path }, {});
  const places = (error: DiagnosticError) => error.diagnostics.map(({ range }) => formatRange(range!)).join();
  assert.throws(
    () => value('templatefile("untaken", {})'),
    (error: DiagnosticError) => places(error) === "untaken:2",
  );
  assert.throws(
    () => value('templatestring(sensitive("$${hunter2}"), {})'),
    (error: DiagnosticError) => places(error) === "test.tf:1" && !error.message.includes("hunter2"),
  );
});
