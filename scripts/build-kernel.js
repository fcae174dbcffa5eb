// Compiles kernel/ to one WebAssembly module. usage: node scripts/build-kernel.js OUTPUT

import { writeFileSync } from 'node:fs'
import asc from 'assemblyscript/asc'
import binaryen from 'assemblyscript/binaryen'

const OUTPUT = process.argv[2]
const OPTIONS = [
  '-O3 --debug --noAssert --runtime stub --enable simd --importMemory --noExportMemory --use abort=',
  // These warn of 64-bit memories, and of vectors passed to JavaScript. The kernel has neither.
  '--disableWarning 201 --disableWarning 112',
].flatMap((line) => line.split(' '))

/** In Binaryen's units, of about one instruction. Every helper of a hot loop is smaller. */
const INLINE_SIZE = 450
/** A function with one caller is moved, not copied, so it may be far larger. */
const ONE_CALLER_INLINE_SIZE = 10_000

async function compile() {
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
function inlined(binary) {
  const { SIMD128, BulkMemory, BulkMemoryOpt, SignExt, MutableGlobals, NontrappingFPToInt } =
    binaryen.Features
  const module = binaryen.readBinary(binary)
  module.setFeatures(SIMD128 | BulkMemory | BulkMemoryOpt | SignExt | MutableGlobals | NontrappingFPToInt)
  binaryen.setAlwaysInlineMaxSize(INLINE_SIZE)
  binaryen.setOneCallerInlineMaxSize(ONE_CALLER_INLINE_SIZE)
  binaryen.setDebugInfo(true) // the functions' names, for profiles
  module.optimize()
  return module.emitBinary()
}

writeFileSync(OUTPUT, inlined(await compile()))
