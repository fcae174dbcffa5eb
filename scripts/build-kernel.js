// Compiles kernel/ to one WebAssembly module, beside the code that loads it.

import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'

const OUTPUT = 'dist/lib/kernel/kernel.wasm'
const SOURCES = [
  'scripts/build-kernel.js',
  'lib/kernel/constants.ts',
  ...readdirSync('kernel').map((name) => `kernel/${name}`),
]
const OPTIONS = [
  '-O3 --debug --noAssert --runtime stub --enable simd --importMemory --noExportMemory --use abort=',
  // These warn of 64-bit memories, and of vectors passed to JavaScript. The kernel has neither.
  '--disableWarning 201 --disableWarning 112',
].flatMap((line) => line.split(' '))

/** In Binaryen's units, of about one instruction. Every helper of a hot loop is smaller. */
const INLINE_SIZE = 250

const changedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0

async function compile() {
  const { default: asc } = await import('assemblyscript/asc')
  let binary
  const { error } = await asc.main(['kernel/index.ts', '--outFile', OUTPUT, ...OPTIONS], {
    stderr: process.stderr,
    writeFile: (_name, contents) => {
      binary = contents
    },
  })
  if (error) process.exit(1)
  return binary
}

/** Node 20 inlines nothing in WebAssembly, and AssemblyScript's own `@inline` is not valid TypeScript. */
async function inlined(binary) {
  const { default: binaryen } = await import('assemblyscript/binaryen')
  const { SIMD128, BulkMemory, BulkMemoryOpt, SignExt, MutableGlobals, NontrappingFPToInt } =
    binaryen.Features
  const module = binaryen.readBinary(binary)
  module.setFeatures(SIMD128 | BulkMemory | BulkMemoryOpt | SignExt | MutableGlobals | NontrappingFPToInt)
  binaryen.setAlwaysInlineMaxSize(INLINE_SIZE)
  binaryen.setDebugInfo(true) // the functions' names, for profiles
  module.optimize()
  return module.emitBinary()
}

if (SOURCES.some((path) => changedMs(path) >= changedMs(OUTPUT))) {
  mkdirSync(dirname(OUTPUT), { recursive: true })
  writeFileSync(OUTPUT, await inlined(await compile()))
}
