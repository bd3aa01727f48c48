import assert from "node:assert/strict";
import { createLineReader } from "../../src/ui/prompt.ts";
import { createScreen } from "../../src/ui/screen.ts";
import { testOnFakeTime } from "../coalesce/fake_time.ts";

function sink(writes, name, limit = Infinity) {
  return {
    write(bytes) {
      writes.push(name + new TextDecoder().decode(bytes.subarray(0, limit)));
      return Promise.resolve(Math.min(limit, bytes.length));
    },
  };
}

Deno.test("text of one tick leaves in one write, and the two streams keep their order", async () => {
  const writes = [];
  const screen = createScreen(sink(writes, "out:"), sink(writes, "err:", 2), assert.fail);
  screen.out("a");
  screen.out("b");
  screen.err("cde");
  screen.out("f");
  await screen.drained();
  assert.deepEqual(writes, ["out:ab", "err:cd", "err:e", "out:f"]);
});

Deno.test("a closed stream is reported once, and the other goes on", async () => {
  const [writes, failures] = [[], []];
  const closed = { write: () => Promise.reject(new Deno.errors.BrokenPipe()) };
  const screen = createScreen(closed, sink(writes, ""), (cause) => failures.push(cause));
  for (const text of ["a", "b"]) {
    screen.out(text);
    screen.err(text);
  }
  await screen.drained();
  assert.deepEqual([writes, failures.length], [["a", "b"], 1]);
});

Deno.test("the footer is erased before other text and drawn again below it", async () => {
  const writes = [];
  const screen = createScreen(sink(writes, ""), sink(writes, ""), assert.fail);
  for (const act of [() => screen.footer(["F"]), () => screen.out("line\n"), () => screen.footer([])]) {
    act();
    await screen.drained();
  }
  const [footer, erase] = ["\x1bD\x1b[1A\x1b7\x1b[?7l\r\nF\x1b[?7h\x1b8", "\x1b[J"];
  assert.deepEqual(writes, [footer, `${erase}line\n${footer}`, erase]);
});

/** Prints a line in each of three milliseconds, and records the writes. */
async function printThree(clock, isTerminal) {
  const writes = [];
  const stream = { ...sink(writes, ""), isTerminal: () => isTerminal };
  const screen = createScreen(stream, stream, assert.fail);
  const print = async () => {
    for (const text of ["a", "b", "c"]) {
      screen.out(text);
      await clock.tickAsync(1);
    }
  };
  await print();
  return { writes, screen, print };
}

testOnFakeTime("a terminal gets each line at once", async (clock) => {
  assert.deepEqual((await printThree(clock, true)).writes, ["a", "b", "c"]);
});

testOnFakeTime("a pipe gets the first line at once, and those just after it in one write", async (clock) => {
  const { writes, screen } = await printThree(clock, false);
  assert.deepEqual(writes, ["a"]);
  await clock.tickAsync(15);
  assert.deepEqual(writes, ["a", "bc"]);
  await screen.drained();
});

testOnFakeTime("draining ends the pause and leaves no timer, and later text pauses again", async (clock) => {
  const { writes, screen, print } = await printThree(clock, false);
  await screen.drained();
  assert.deepEqual([writes, clock.countTimers()], [["a", "bc"], 0]);
  await print();
  assert.deepEqual(writes, ["a", "bc", "a"]);
  await screen.drained();
});

function typed(chunks, terminal = false) {
  const modes = [];
  const read = (into) =>
    Promise.resolve(chunks.length === 0 ? null : new TextEncoder().encodeInto(chunks.shift(), into).written);
  return {
    modes,
    readLine: createLineReader({ read, isTerminal: () => terminal, setRaw: (raw) => modes.push(raw) }),
  };
}

Deno.test("answers are read line by line, whatever the chunks and line ends", async () => {
  const { readLine } = typed(["one\r\ntw", "o\nyes"]);
  const answers = [];
  for (let count = 0; count < 4; count++) answers.push(await readLine(new AbortController().signal, false));
  assert.deepEqual(answers, ["one", "two", "yes", undefined]);
});

Deno.test("a secret is typed without echo, and can be corrected", async () => {
  const { readLine, modes } = typed(["abx\x7fc\r"], true);
  assert.equal(await readLine(new AbortController().signal, true), "abc");
  assert.deepEqual(modes, [true, false]);
});
