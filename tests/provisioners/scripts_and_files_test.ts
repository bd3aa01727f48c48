import assert from "node:assert/strict";
import { readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { asArgument } from "../../src/provisioners/ssh/remote_path.ts";
import { temporaryFolder } from "../support/mod.ts";
import { SSH_PASSWORD, type Sshd, startSshd, testWithSshd } from "../support/sshd.ts";
import { at, provision, sensitive } from "./scene.ts";

const login = (sshd: Sshd, more = {}) => at(sshd, { password: SSH_PASSWORD, ...more });

testWithSshd("paths stay text in every remote command", async () => {
  await using sshd = await startSshd();
  const names = ["a b", "it's", "$(touch made)", "`touch made`", ";touch made", "-r", "~", "*", 'é"\\'];
  await using folder = await temporaryFolder({ "tree/leaf": "leaf" });
  const options = { dir: folder.path };
  for (const name of names) {
    const connection = login(sshd, { script_path: `${name}/${name}%RAND%` });
    assert.equal(
      (await provision("file", { source: "tree", destination: name }, connection, options)).problem,
      undefined,
    );
    await provision("file", { content: name, destination: `${name}/${name}` }, connection);
    assert.deepEqual((await provision("remote-exec", { inline: ["echo ran"] }, connection)).output, ["ran"]);
    assert.deepEqual([sshd.home.read(`${name}/leaf`), sshd.home.read(`${name}/${name}`)], ["leaf", name]);
  }
  assert.deepEqual(readdirSync(sshd.home.path).sort(), names.sort());
  const twoLines = await provision("file", { content: "", destination: "a\nC0644 0 b" }, login(sshd));
  assert.match(twoLines.problem!, /scp cannot send the name/);
});

Deno.test("a Windows path is quoted, or refused if no quoting keeps it text", () => {
  assert.equal(asArgument("C:/windows/temp/a_1.cmd", "windows"), "C:/windows/temp/a_1.cmd");
  assert.equal(asArgument("C:/Program Files/a&b", "windows"), '"C:/Program Files/a&b"');
  for (const path of ["%TEMP%", 'a"b', "$(a)", "a`b", "a\nb", "a\u201Db"]) {
    assert.throws(() => asArgument(path, "windows"), /its shell would act on/);
  }
});

testWithSshd("a Windows target gets its script unchanged, with no chmod and no terminal", async () => {
  // This stands in for a Windows shell: it runs scp, and shows any other command with the file that it names.
  const shell = 'case $SSH_ORIGINAL_COMMAND in scp*) eval "$SSH_ORIGINAL_COMMAND";; ' +
    '*) echo "$SSH_ORIGINAL_COMMAND"; tty; cat "$SSH_ORIGINAL_COMMAND";; esac';
  await using sshd = await startSshd({ settings: ["ForceCommand . ./shell"], files: { shell } });
  for (const name of ["C:", "C:/windows", "C:/windows/temp"]) {
    Deno.mkdirSync(sshd.home.join(name));
    Deno.chmodSync(sshd.home.join(name), 0o777);
  }
  const connection = login(sshd, { target_platform: "windows" });
  const { problem, output } = await provision("remote-exec", { inline: ["echo a", "echo b"] }, connection);
  assert.equal(problem, undefined);
  assert.match(output.join("\n"), /^C:\/windows\/temp\/terraform_\d+\.cmd\nnot a tty\necho a\necho b$/);
  await provision("file", { content: "text", destination: "C:\\windows\\a b" }, connection);
  assert.equal(sshd.home.read("C:/windows/a b"), "text");
});

testWithSshd(
  "scripts run in order until one fails, and only the copy of a failed one keeps its text",
  async () => {
    await using sshd = await startSshd();
    await using folder = await temporaryFolder({
      "bom.sh": "\uFEFF#!/bin/bash\necho ${BASH_VERSION:+bash}",
      "fails.sh": "printf 'no line end'; exit 3",
      "never.sh": "echo never",
      "crlf.sh": "#!/bin/sh\r\ntrue\r\n",
      "wide.sh": Buffer.from("\uFEFFtrue\n", "utf16le"),
    });
    const run = (config: Record<string, unknown>) =>
      provision("remote-exec", config, login(sshd, { script_path: "run_%RAND%" }), { dir: folder.path });
    const { problem, output } = await run({ scripts: ["bom.sh", "fails.sh", "never.sh"] });
    assert.deepEqual(output, ["bash", "no line end"]);
    assert.match(problem!, /^error executing "run_\d+": Process exited with status 3\.$/);
    const copies = readdirSync(sshd.home.path).map(sshd.home.read).sort();
    assert.deepEqual(copies, ["", `#!/bin/sh\n${folder.read("fails.sh")}`]);

    assert.match((await run({ script: "crlf.sh" })).problem!, /Windows line ends/);
    assert.match((await run({ script: "wide.sh" })).problem!, /UTF-16/);
    const missing = await run({ scripts: ["never.sh", "missing.sh"] });
    assert.match(missing.problem!, /Failed to open script 'missing.sh'/);
    assert.deepEqual(missing.lines, []);
    assert.match((await run({ inline: ["true", null] })).problem!, /null or empty/);
  },
);

testWithSshd("a connection that is lost during a script is a failure", async () => {
  await using sshd = await startSshd();
  // With exec, the script's parent is the process of sshd that serves this connection.
  await using direct = await startSshd({ settings: ['ForceCommand eval exec "$SSH_ORIGINAL_COMMAND"'] });
  const lost = await provision(
    "remote-exec",
    { inline: ["kill -9 $PPID"] },
    login(direct, { script_path: "s" }),
  );
  assert.match(lost.problem!, /connection closed before the process reported/);
  const killed = await provision(
    "remote-exec",
    { inline: ["kill -9 $$"] },
    login(direct, { script_path: "s" }),
  );
  assert.match(killed.problem!, /ended by SIGKILL/);
  const unwritable = await provision(
    "remote-exec",
    { inline: ["true"] },
    login(sshd, { script_path: "no/such/s" }),
  );
  assert.match(unwritable.problem!, /Failed to upload script: scp: no\/such: No such file/);
});

testWithSshd(
  "a folder's content goes into a new folder, links are followed, and a bad source is named",
  async () => {
    await using sshd = await startSshd();
    await using folder = await temporaryFolder({
      "d/a": "a",
      "d/sub/b": "b",
      "loop/a": "a",
      "bytes": Uint8Array.of(0, 255, 10),
    });
    symlinkSync("a", folder.join("d/link"));
    symlinkSync("..", folder.join("loop/up"));
    const copy = async (source: string, destination: string) =>
      (await provision("file", { source, destination }, login(sshd), { dir: folder.path })).problem;
    for (const [source, destination] of [["d/", "new"], ["d/.", "other/"], ["d/", "."]] as const) {
      assert.equal(await copy(source, destination), undefined);
      assert.deepEqual(["a", "link", "sub/b"].map((name) => sshd.home.read(`${destination}/${name}`)), [
        "a",
        "a",
        "b",
      ]);
    }
    assert.equal(await copy("bytes", sshd.home.join("bytes")), undefined);
    assert.deepEqual([...Deno.readFileSync(sshd.home.join("bytes"))], [0, 255, 10]);
    assert.equal(statSync(sshd.home.join("bytes")).mode & 0o777, 0o644);
    assert.match((await copy("loop", "x"))!, /is a link to a folder that contains it/);
    assert.match((await copy("missing", "x"))!, /Cannot read the source: .*missing/);
    assert.match((await copy("bytes", "new"))!, /^Upload failed: scp: .*new: Is a directory/);
  },
);

testWithSshd(
  "a file that the target cannot write fails the upload, be it the last of its folder or not",
  async () => {
    await using sshd = await startSshd();
    await using folder = await temporaryFolder({ "d/a": "a", "d/b": "b" });
    for (const name of ["a", "b"]) {
      symlinkSync("/dev/full", sshd.home.join(name));
      const { problem } = await provision("file", { source: "d/", destination: "." }, login(sshd), {
        dir: folder.path,
      });
      assert.match(problem!, new RegExp(`^Upload failed: scp: .*${name}: No space left`));
      for (const each of ["a", "b"]) rmSync(sshd.home.join(each), { force: true });
    }
  },
);

testWithSshd("a source whose name is not UTF-8 is named", async () => {
  await using sshd = await startSshd();
  await using folder = await temporaryFolder({ "d/a": "a" });
  new Deno.Command("sh", { args: ["-c", "touch d/caf$(printf '\\351')"], cwd: folder.path }).outputSync();
  const { problem } = await provision("file", { source: "d", destination: "." }, login(sshd), {
    dir: folder.path,
  });
  assert.match(problem!, /Cannot read the source: the name of .*caf. is not UTF-8/);
});

testWithSshd("a target without scp, or whose login prints something, is named", async () => {
  const cases = [
    ["SetEnv PATH=/nowhere", /scp: .*not found \(Process exited with status 127\)/],
    ['ForceCommand echo Welcome; eval "$SSH_ORIGINAL_COMMAND"', /The login printed "Welcome"/],
  ] as const;
  for (const [setting, expected] of cases) {
    await using sshd = await startSshd({ settings: [setting] });
    assert.match(
      (await provision("file", { content: "a", destination: "a" }, login(sshd))).problem!,
      expected,
    );
  }
});

testWithSshd("no line and no error shows a sensitive value", async () => {
  await using sshd = await startSshd();
  const secretScript = await provision(
    "remote-exec",
    { inline: sensitive(["echo hidden; exit 2"]) },
    login(sshd, { script_path: "s" }),
  );
  assert.deepEqual(secretScript.lines, ["(output suppressed due to sensitive value in config)"]);
  assert.match(secretScript.problem!, /status 2/);

  const secretLogin = login(sshd, {
    user: sensitive("deploy"),
    host: sensitive("127.0.0.1"),
    script_path: sensitive("hidden%RAND%"),
  });
  const { lines, output, problem } = await provision(
    "remote-exec",
    { inline: ["echo shown; false"] },
    secretLogin,
  );
  assert.deepEqual(output, ["shown"]);
  assert.doesNotMatch(`${lines} ${problem}`, /deploy|127\.0|hidden|horse/);

  const secretPath = await provision(
    "file",
    { content: "a", destination: sensitive("hidden/a/b") },
    login(sshd),
  );
  assert.match(secretPath.problem!, /^It failed\. The reason is not shown/);
  const secretText = await provision(
    "file",
    { content: sensitive("hidden"), destination: "no/a/b" },
    login(sshd),
  );
  assert.match(secretText.problem!, /no\/a: No such file/);
});

testWithSshd("the next script gets a new connection if the last one was lost after its script", async () => {
  // The first command after the script is the one that empties its copy.
  const shell = 'if rm reboot 2>/dev/null; then kill -9 $PPID; else eval "$SSH_ORIGINAL_COMMAND"; fi';
  await using sshd = await startSshd({ settings: ["ForceCommand . ./shell"], files: { shell } });
  await using folder = await temporaryFolder({ one: "touch reboot", two: "echo two" });
  const connection = login(sshd, { script_path: "s" });
  const { problem, lines } = await provision("remote-exec", { scripts: ["one", "two"] }, connection, {
    dir: folder.path,
  });
  assert.equal(problem, undefined);
  assert.deepEqual(lines.filter((line) => /^(Connected!|two)$/.test(line)), [
    "Connected!",
    "Connected!",
    "two",
  ]);
});
