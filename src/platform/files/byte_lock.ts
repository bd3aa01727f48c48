/** Locks a state file on Windows, through kernel32, in a way that excludes Terraform and OpenTofu. */
import { toNamespacedPath } from "node:path";

const GENERIC_READ = 0x8000_0000;
const SHARE_READ_WRITE_DELETE = 7;
const OPEN_EXISTING = 3;
const INVALID_HANDLE = -1n;
const EXCLUSIVE_WITHOUT_WAITING = 3;
/** ERROR_INVALID_FUNCTION and ERROR_NOT_SUPPORTED. */
const NO_LOCKS_HERE = [1, 50];
/**
 * The offset of the one byte that is locked. It is far past the end of any state, and inside the range that
 * Terraform and OpenTofu lock, which is the first 2^64 - 2^32 bytes.
 */
const LOCKED_OFFSET = 1n << 62n;

const KERNEL = {
  CreateFileW: { parameters: ["buffer", "u32", "u32", "pointer", "u32", "u32", "pointer"], result: "isize" },
  LockFileEx: { parameters: ["isize", "u32", "u32", "u32", "u32", "buffer"], result: "i32" },
  UnlockFileEx: { parameters: ["isize", "u32", "u32", "u32", "buffer"], result: "i32" },
  CloseHandle: { parameters: ["isize"], result: "i32" },
  GetLastError: { parameters: [], result: "u32" },
} as const;

let loaded: Deno.DynamicLibrary<typeof KERNEL> | undefined;

/** An OVERLAPPED structure, whose third word is the offset. */
function lockedRange(): BigUint64Array<ArrayBuffer> {
  return BigUint64Array.of(0n, 0n, LOCKED_OFFSET, 0n);
}

/**
 * Locks one byte of the file. On Windows nobody else can read the bytes that a lock covers, so a lock on the
 * whole file, which is what `Deno.FsFile` takes, would make every `output` or `state list` fail during an apply.
 * Returns undefined if someone else holds the lock, or if the file is gone.
 */
export function takeByteLock(path: string): Disposable | undefined {
  const { symbols: kernel } = loaded ??= Deno.dlopen("kernel32.dll", KERNEL);
  const name = Buffer.from(`${toNamespacedPath(path)}\0`, "utf16le");
  const handle = kernel.CreateFileW(
    name,
    GENERIC_READ,
    SHARE_READ_WRITE_DELETE,
    null,
    OPEN_EXISTING,
    0,
    null,
  );
  if (handle === INVALID_HANDLE) return undefined;
  using stack = new DisposableStack();
  stack.defer(() => kernel.CloseHandle(handle));
  if (!kernel.LockFileEx(handle, EXCLUSIVE_WITHOUT_WAITING, 0, 1, 0, lockedRange())) {
    if (!NO_LOCKS_HERE.includes(kernel.GetLastError())) return undefined;
    throw new Error("the file system has no locks; -lock=false runs without one");
  }
  // Closing alone releases the lock only when the system gets round to it.
  stack.defer(() => kernel.UnlockFileEx(handle, 0, 1, 0, lockedRange()));
  return stack.move();
}
