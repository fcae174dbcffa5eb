// Every undocumented part of Node or of a library that Riffle uses, and why no public API will do.
// Each is checked before its first use. If it has gone, its user takes a public path or fails with `assertIn`.
//
// Two more have nothing to check. lib/output/stdout.ts replaces stdout's `_write`, which every Writable has, because
// Node drops the rest of a short write to a file. lib/watch/callers.ts knows Node's own stack frames by their names.

import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import type { Socket } from 'node:net'
import { join } from 'node:path'

export class PrivateApi<Shape> {
  constructor(
    /** `Node`, or a package's name. */
    private readonly owner: string,
    /** Completes "Riffle needs it to…". */
    private readonly purpose: string,
    /** Property names, or paths with dots. */
    private readonly members: readonly string[],
  ) {}

  isIn(object: unknown): object is Shape {
    return this.missingFrom(object) === undefined
  }

  /** Returns `object`, or throws an error that names the version which lacks a member. */
  assertIn(object: unknown): Shape {
    if (this.isIn(object)) return object
    throw new Error(
      `${this.owner} ${versionOf(this.owner)} has no ${this.missingFrom(object)}, which Riffle needs to ` +
        `${this.purpose}. Use an earlier version, or a later Riffle.`,
    )
  }

  private missingFrom(object: unknown): string | undefined {
    const valueAt = (path: string) => path.split('.').reduce((value, name) => Object(value)[name], object)
    return this.members.find((path) => valueAt(path) === undefined)
  }
}

function versionOf(owner: string): string {
  if (owner === 'Node') return process.version
  // Not by `require`, since a package need not export its package.json.
  const folders = createRequire(import.meta.url).resolve.paths(owner) ?? []
  const manifest = folders.map((folder) => join(folder, owner, 'package.json')).find(existsSync)
  return manifest ? JSON.parse(readFileSync(manifest, 'utf8')).version : '(unknown version)'
}

/**
 * node:zlib has no public call that is both synchronous and streaming, so zlib-in-place.ts drives a stream's handle.
 * Without it, inflating stays on the thread pool, which is slower when every core is busy.
 */
export const ZLIB_HANDLE = new PrivateApi<{
  bytesWritten: number
  readonly _writeState: readonly [freeOutput: number, unreadInput: number]
  readonly _handle: {
    writeSync(
      flush: number,
      from: Buffer,
      at: number,
      length: number,
      to: Buffer,
      toAt: number,
      room: number,
    ): void
  }
}>('Node', 'inflate on the calling thread', ['_handle.writeSync', '_writeState.1'])

/**
 * Node destroys a socket when a write fails, even if an HTTP response is waiting to be read, and has no option to
 * read on. Polling before each write only makes that rarer. So lib/storage/hdfs/webhdfs.ts wraps the socket's writes.
 * Without them, an upload that HDFS refuses may be reported as a broken connection.
 */
export const SOCKET_WRITES = new PrivateApi<Required<Pick<Socket, '_write' | '_writev'>>>(
  'Node',
  'read the answer to a refused upload',
  ['_write', '_writev'],
)

/**
 * xz-decompress's public stream holds a lock for the whole thread, so a second file would wait for the first, and it
 * drops the output before an error. xz.ts takes WebAssembly instances from its loader. The version is pinned.
 */
export const XZ_LOADER = new PrivateApi<{
  _getModuleInstance(): Promise<void>
  _moduleInstance?: { exports: unknown }
}>('xz-decompress', 'read xz', ['_getModuleInstance'])

/** What those instances export. */
export const XZ_EXPORTS = new PrivateApi<XzExports>('xz-decompress', 'read xz', [
  'memory',
  'create_context',
  'destroy_context',
  'supply_input',
  'get_next_output',
])

export interface XzExports {
  readonly memory: { readonly buffer: ArrayBuffer }
  create_context(): number
  destroy_context(context: number): void
  /** No bytes at all means that the file has ended. */
  supply_input(context: number, bytes: number): void
  get_next_output(context: number): number
}

/**
 * zstddec's public decoder ignores error codes, so it spins on damaged data, and frees nothing when it is abandoned.
 * zstd-decoder.ts takes the WebAssembly instance from its `_init`. The version is pinned.
 */
export const ZSTD_LOADER = new PrivateApi<{ _init(result: { instance: { exports: unknown } }): void }>(
  'zstddec',
  'read zstd',
  ['_init'],
)

/** What that instance exports. */
export const ZSTD_EXPORTS = new PrivateApi<ZstdExports>('zstddec', 'read zstd', [
  'memory',
  'malloc',
  'free',
  'ZSTD_createDCtx',
  'ZSTD_freeDCtx',
  'ZSTD_decompressStream',
])

export interface ZstdExports {
  readonly memory: { readonly buffer: ArrayBuffer }
  malloc(bytes: number): number
  free(pointer: number): void
  ZSTD_createDCtx(): number
  ZSTD_freeDCtx(context: number): void
  ZSTD_decompressStream(context: number, output: number, input: number): number
}

/**
 * Node resolves an `import` only from the module that asks, and has no public way to name another. So
 * lib/runners/source-paths.ts compiles a one-line module as if it lay beside a bundled module's source.
 */
export const MODULE_COMPILE = new PrivateApi('Node', "load a job's computed imports", ['_compile'])

/** No documented hook sees `require` and `require.resolve` in Node 20, so lib/watch/watch-modules.ts wraps this. */
export const MODULE_RESOLVE = new PrivateApi<{
  _resolveFilename(
    specifier: string,
    parent?: { filename?: string },
    isMain?: boolean,
    options?: { paths?: string[] },
  ): string
}>('Node', 'see which modules a job with saved state loads', ['_resolveFilename'])

/**
 * A timer has no public way to say whether it is done, whether it repeats, or how long it waits.
 * lib/task/async-tracker.ts reads these fields. It also knows an asynchronous crypto call by its `ondone`.
 */
export const TIMER_STATE = new PrivateApi('Node', 'wait for the timers that a job starts', [
  '_destroyed',
  '_repeat',
  '_idleTimeout',
])
