import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { type Provider, ProviderFailure } from "../../src/providers/mod.ts";
import {
  descendantsOf,
  type Folder,
  PROJECT_DIR,
  providerExecutable,
  SAFE_ENV,
  startProcess,
  temporaryFolder,
  testOnLinux,
  testWithTools,
  waitFor,
} from "../support/mod.ts";
import {
  blockOf,
  commandOf,
  configOf,
  configured,
  created,
  plain,
  planned,
  providerPids,
  realFactory,
} from "./real.ts";

function script(folder: Folder, body: string): string {
  Deno.writeTextFileSync(folder.join("plugin"), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return folder.join("plugin");
}

function socketFolder(root = Deno.pid): string {
  return descendantsOf(root).map(commandOf).find((text) => text.includes("holdfast-watchdog"))!.split(" ").at(
    -1,
  )!;
}

async function sleeping(time: Provider) {
  const plan = await planned(time, "time_sleep", { create_duration: "10m" });
  return {
    failure: plan.apply().then(() => assert.fail("it answered"), (thrown) => thrown as ProviderFailure),
  };
}

function host(folder: Folder, code: string) {
  folder.write({
    "host.ts": `import { configured, realFactory } from "${import.meta.resolve("./real.ts")}";\n${code}`,
  });
  const argv = [Deno.execPath(), "run", "-A", "--no-check", "-c", `${PROJECT_DIR}/deno.json`, "host.ts"];
  return startProcess(argv, folder.path);
}

testWithTools("disposal ends even a suspended provider, and removes its private folder", async () => {
  const time = await configured("time");
  const { failure } = await sleeping(time);
  const dir = socketFolder();
  assert.equal(Deno.statSync(dir).mode! & 0o777, 0o700);
  Deno.kill(providerPids()[0]!, "SIGSTOP");
  await time[Symbol.asyncDispose]();
  assert.equal((await failure).crashed, false);
  await waitFor(() => descendantsOf(Deno.pid).length === 0);
  assert(!existsSync(dir));
});

testWithTools("an urgent abort kills the provider and lets no other start", async () => {
  const abort = new AbortController();
  await using time = await configured("time", { urgent: abort.signal });
  const { failure } = await sleeping(time);
  abort.abort();
  assert.match((await failure).message, /was ended before it answered/);
  assert.deepEqual(providerPids(), []);
  await assert.rejects(realFactory("time", { urgent: abort.signal }).start(), ProviderFailure);
});

testWithTools(
  "a crash fails running and later calls with the start of the provider's last words",
  async () => {
    await using time = await configured("time");
    const { failure } = await sleeping(time);
    Deno.kill(providerPids()[0]!, "SIGQUIT");
    assert((await failure).crashed);
    assert.match(
      (await failure).message,
      /hashicorp\/time exited with status 2. It printed:\n\nSIGQUIT: quit/,
    );
    await assert.rejects(planned(time, "time_static", {}), { crashed: true });
    await time.stop();
  },
);

testWithTools("a panic is reported with its cause", async () => {
  // This provider needs to be configured before it can tell the time.
  await using time = await realFactory("time").start();
  await assert.rejects(created(time, "time_static", {}), {
    crashed: true,
    message: /It printed:\n\npanic: runtime error/,
  });
});

testWithTools("a suspended provider dies when its host is killed", async () => {
  await using folder = await temporaryFolder();
  await using run = host(folder, `await configured("time"); console.log("ready");`);
  await run.waitForOutput("ready");
  const [below, dir] = [descendantsOf(run.pid), socketFolder(run.pid)];
  Deno.kill(providerPids(run.pid)[0]!, "SIGSTOP");
  run.signal("SIGKILL");
  await waitFor(() => below.every((pid) => commandOf(pid) === "") && !existsSync(dir));
});

testWithTools(
  "a provider that was started only for its schema neither delays the exit nor outlives it",
  async () => {
    await using folder = await temporaryFolder();
    const executable = script(folder, `echo $$ > pid; exec '${providerExecutable("time")}'`);
    await using run = host(folder, `await realFactory("time", ${JSON.stringify({ executable })}).schema();`);
    assert.equal((await run.finished).code, 0);
    await waitFor(() => commandOf(Number(folder.read("pid"))) === "");
  },
);

testWithTools("the process that gave the schema is the one that is handed out", async () => {
  const factory = realFactory("time");
  await factory.schema();
  const before = providerPids();
  await using _first = await factory.start();
  assert.deepEqual(providerPids(), before);
  await using _second = await factory.start();
  assert.equal(providerPids().length, 2);
});

testWithTools("a stateless provider's process is replaced in a long run, without losing a call", async () => {
  {
    await using time = await configured("time");
    const [first] = providerPids();
    const applying = (await planned(time, "time_sleep", { create_duration: "10m" })).apply();
    const config = configOf(await blockOf(time, "time_static"), {});
    const validate = async () => (await time.validateResource("managed", "time_static", config)).diagnostics;
    const seen = new Set<number>();
    // A third process shows that the second took over, and that the first is kept for its running call.
    await waitFor(async () => {
      assert.deepEqual((await Promise.all(Array.from({ length: 1000 }, validate))).flat(), []);
      for (const pid of providerPids()) seen.add(pid);
      return seen.size === 3;
    });
    assert(providerPids().includes(first!));
    await time.stop();
    assert.match((await applying).diagnostics[0]!.detail!, /context canceled/);
    await waitFor(() => commandOf(first!) === "");
  }
  await waitFor(() => descendantsOf(Deno.pid).length === 0);
});

testWithTools("the socket of a plugin that ignores the private folder is moved into it", async () => {
  await using folder = await temporaryFolder();
  const body = `unset PLUGIN_UNIX_SOCKET_DIR; TMPDIR='${folder.path}' exec '${providerExecutable("time")}'`;
  await using _time = await configured("time", { executable: script(folder, body) });
  assert.deepEqual([...Deno.readDirSync(folder.path)].map(({ name }) => name), ["plugin"]);
  assert(Deno.statSync(`${socketFolder()}/plugin`).isSocket);
});

testWithTools("calls pass through mutual TLS, and a wrong certificate is refused", async () => {
  await using random = await configured("random", { mutualTls: true });
  assert.equal(plain((await created(random, "random_integer", { min: 4, max: 4 })).value).result, 4);

  await using folder = await temporaryFolder();
  const body = `'${providerExecutable("time")}' | { read line; echo "\${line%|*}|AAAA"; cat; }`;
  const factory = realFactory("time", { executable: script(folder, body), mutualTls: true });
  await assert.rejects(factory.start(), /has another certificate/);
});

for (const offersTls of [true, false]) {
  testWithTools(
    `a plugin on a loopback port is reached ${offersTls ? "through mutual TLS" : "though it offers no TLS"}`,
    async () => {
      await using folder = await temporaryFolder();
      using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
      const relayed = listener.accept().then(async (outer) => {
        const inner = await Deno.connect({ transport: "unix", path: folder.read("socket").trim() });
        await Promise.allSettled([
          outer.readable.pipeTo(inner.writable),
          inner.readable.pipeTo(outer.writable),
        ]);
      });
      const executable = script(
        folder,
        `${offersTls ? "" : "unset PLUGIN_CLIENT_CERT"}
     '${providerExecutable("random")}' | { IFS='|' read core protocol _ socket rest; echo "$socket" > socket
     echo "$rest" > rest; echo "$core|$protocol|tcp|127.0.0.1:${listener.addr.port}|$rest"; cat; }`,
      );
      {
        await using random = await configured("random", { executable, dir: folder.path });
        assert.equal(plain((await created(random, "random_integer", { min: 4, max: 4 })).value).result, 4);
        assert.equal(/^grpc\|\w/.test(folder.read("rest")), offersTls);
      }
      await relayed;
    },
  );
}

testWithTools("a provider logs only when TF_LOG asks", async () => {
  await using folder = await temporaryFolder();
  for (const TF_LOG of ["", "trace"]) {
    await using _time = await configured("time", {
      env: { ...SAFE_ENV, TF_LOG, TF_LOG_PATH: folder.join("log") },
    });
    if (TF_LOG) await waitFor(() => folder.exists("log") && folder.read("log").includes("Received request"));
    else assert(!folder.exists("log"));
  }
});

testWithTools(
  "only a provider with a small heap collects garbage less often, unless GOGC is set",
  async () => {
    await using folder = await temporaryFolder();
    async function gogcOf(type: string, namespace = "hashicorp", env = {}) {
      await using _time = await configured("time", {
        address: { host: "registry.opentofu.org", namespace, type },
        executable: script(folder, `printf %s "$GOGC" >gogc; exec '${providerExecutable("time")}'`),
        dir: folder.path,
        env: { ...SAFE_ENV, ...env },
      });
      return folder.read("gogc");
    }
    assert.equal(await gogcOf("time"), "400");
    assert.equal(await gogcOf("time", "hashicorp", { GOGC: "50" }), "50");
    assert.equal(await gogcOf("time", "example"), "");
    assert.equal(await gogcOf("aws"), "");
    assert.equal(await gogcOf("archive"), "");
  },
);

testWithTools("a program that is no usable plugin is refused with what it printed", async () => {
  await using folder = await temporaryFolder();
  const cases: [string, RegExp][] = [
    [
      "echo hello; echo 'no libc' >&2; exit 3",
      /hashicorp\/time exited with status 3(?=[^]*hello)(?=[^]*no libc)/,
    ],
    ["echo '1|4|unix|/nowhere|netrpc'; exec sleep 60", /speaks plugin protocol 4 over netrpc/],
    ["echo '1|5|tcp|127.example.invalid:9|grpc|'; exec sleep 60", /listens on tcp 127.example.invalid:9/],
    [`echo '1|5|unix|${folder.join("plugin")}|grpc|'; exec sleep 60`, /is not a socket/],
  ];
  for (const [body, expected] of cases) {
    await assert.rejects(realFactory("time", { executable: script(folder, body) }).start(), expected);
  }
  await assert.rejects(realFactory("time", { executable: folder.join("absent") }).start(), /holdfast init/);
  await waitFor(() => descendantsOf(Deno.pid).length === 0);
});

testOnLinux("a start that fails for want of descriptors says how to raise their limit", async () => {
  await using folder = await temporaryFolder();
  await using run = host(
    folder,
    `const factory = realFactory("time");
    new Deno.Command("prlimit", { args: ["--nofile=4", "--pid", String(Deno.pid)] }).outputSync();
    await factory.start().catch((thrown) => console.log(thrown.message));`,
  );
  assert.match((await run.finished).output, /too many open files.*ulimit -n/i);
});

testWithTools("a cached schema is used until the executable or the cache changes", async () => {
  await using folder = await temporaryFolder();
  const body = `echo >> '${folder.join("starts")}'; exec '${providerExecutable("time")}'`;
  const options = { executable: script(folder, body), cacheDir: folder.join("cache") };
  async function startsProvider(cacheDir = options.cacheDir) {
    folder.write({ starts: "" });
    const factory = realFactory("time", { ...options, cacheDir });
    assert(
      (await factory.schema()).resource("managed", "time_sleep")!.block.attributes.has("create_duration"),
    );
    const started = folder.read("starts") !== "";
    await using time = await factory.start();
    await planned(time, "time_sleep", { create_duration: "1s" });
    return started;
  }
  assert.deepEqual([await startsProvider(), await startsProvider()], [true, false]);

  const file = folder.join("cache", [...Deno.readDirSync(options.cacheDir)][0]!.name);
  const damages = [
    (bytes: Uint8Array) => bytes.with(-100, bytes.at(-100)! ^ 1),
    (bytes: Uint8Array) => bytes.subarray(0, -1),
    () => new Uint8Array(),
  ];
  for (const damage of damages) {
    Deno.writeFileSync(file, damage(Deno.readFileSync(file)));
    assert.deepEqual([await startsProvider(), await startsProvider()], [true, false]);
  }
  script(folder, `${body} # a new release`);
  assert(await startsProvider());
  assert(await startsProvider(folder.join("starts", "cannot be made")));
});
