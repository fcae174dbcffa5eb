// Runs the scripts that scripts/link.js makes of the engine's modules. Unlike a module, a script can be given the
// bytecode that the build compiled, which spares every thread of every job most of its loading time.

// `import` would load the parts of these that Node leaves until they are needed.
const { existsSync, readFileSync } = process.getBuiltinModule('node:fs')
const { basename } = process.getBuiltinModule('node:path')
const { fileURLToPath } = process.getBuiltinModule('node:url')
const { Script } = process.getBuiltinModule('node:vm')
const { crc32 } = process.getBuiltinModule('node:zlib')

const CHECKSUM_BYTES = 4
/** V8 checks its own version and flags, but trusts the rest: a cache from another build of Node could crash it. */
const NODE_BUILD = JSON.stringify([process.version, process.platform, process.arch, process.config])

const WRONGLY_BUNDLED =
  'riffle-mr was bundled without the "module" export condition. Add it (esbuild --conditions=module), or keep riffle-mr external.'

const loaded = new Map<string, object>()

function checksumOf(source: Buffer, bytecode: Buffer): number {
  return crc32(bytecode, crc32(source, crc32(NODE_BUILD)))
}

/** What stack frames call a script. Bytecode keeps the name that it was compiled under, so that cannot be a path. */
export function frameNameOf(path: string): string {
  return `riffle:${basename(path)}`
}

/** The content of a script's `.cache` file. */
export function cacheOf(source: Buffer, bytecode: Buffer): Buffer {
  const checksum = Buffer.alloc(CHECKSUM_BYTES)
  checksum.writeUInt32LE(checksumOf(source, bytecode))
  return Buffer.concat([checksum, bytecode])
}

/** Compiles a script, from its cache if that is whole and was made from this text by this build of Node. */
export function compileScript(filename: string) {
  const source = readFileSync(filename)
  let cachedData: Buffer | undefined
  try {
    const cache = readFileSync(filename.replace(/js$/, 'cache'))
    const bytecode = cache.subarray(CHECKSUM_BYTES)
    if (cache.readUInt32LE() === checksumOf(source, bytecode)) cachedData = bytecode
  } catch {
    // It only saves time.
  }
  return new Script(source.toString(), { filename: frameNameOf(filename), cachedData })
}

/** The exports of a script in lib/linked/, which is run the first time. */
export function linkedScript(name: string): object {
  let exported = loaded.get(name)
  if (exported) return exported
  // In CommonJS a bundler leaves `import.meta` empty.
  const url = new URL(`../linked/${name}`, import.meta.url ?? 'file:///')
  if (loaded.size === 0 && !existsSync(url)) throw new Error(WRONGLY_BUNDLED)
  const load = (specifier: string) =>
    import(specifier.startsWith('.') ? new URL(specifier, url).href : specifier)
  exported = compileScript(fileURLToPath(url)).runInThisContext()(
    linkedScript,
    { url: url.href },
    load,
  ) as object
  loaded.set(name, exported)
  return exported
}
