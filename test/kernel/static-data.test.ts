import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { STATIC_BYTES } from '../../dist/lib/kernel/constants.js'
import { ROOT } from '../support/sandbox.js'

test("the kernel's own data lies below the first region", () => {
  const memory = new WebAssembly.Memory({ initial: 16, maximum: 16 })
  const bytes = new Uint8Array(memory.buffer).fill(0xaa)
  const module = new WebAssembly.Module(readFileSync(join(ROOT, 'dist/lib/kernel/kernel.wasm')))
  new WebAssembly.Instance(module, { env: { memory } })
  const end = bytes.findLastIndex((byte) => byte !== 0xaa) + 1
  expect(end).toBeGreaterThan(0)
  expect(end).toBeLessThanOrEqual(STATIC_BYTES)
})
