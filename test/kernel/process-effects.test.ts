// What the kernel asks of the process that it runs in.

import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { BIN, example, ROOT, sandbox } from '../support/sandbox.js'

test('an import compiles nothing, and an operator neither sets a flag nor collects garbage', () => {
  const box = sandbox({
    'host.mjs': `
      import { syncBuiltinESMExports } from 'node:module'
      import { Readable } from 'node:stream'
      import v8 from 'node:v8'
      const calls = []
      v8.setFlagsFromString = (flag) => calls.push(flag)
      globalThis.gc = () => calls.push('gc')
      syncBuiltinESMExports()
      WebAssembly.Module = new Proxy(WebAssembly.Module, {
        construct: (Module, args) => (calls.push('compile'), new Module(...args)),
      })
      const { sortBy } = await import(${JSON.stringify(pathToFileURL(join(ROOT, 'dist/lib/index.js')))})
      calls.push('imported')
      const rows = Array.from({ length: 300 }, (_, id) => ({ id: -id, text: String(id).repeat(40_000) }))
      const sorted = await Readable.from(rows).compose(sortBy((row) => row.id, { memory: '8m' })).toArray()
      console.log(calls.join(), sorted[0].id)`,
  })
  expect(String(execFileSync(process.execPath, [box.path('host.mjs')]))).toBe('imported,compile -299\n')
})

test.skipIf(process.platform !== 'linux').each([
  [['run', example('wordcount.ts'), 'in'], 'a\t1\nb\t2\n'],
  [['sort', 'in'], 'a\nb\nb\n'],
  [['query', 'in', '--format', 'lines', '--by', 'line'], 'b\t2\n'],
])('%j runs under ulimit -v', (args, expected) => {
  const { folder } = sandbox({ in: 'b\na\nb\n' })
  const limited = ['-c', 'ulimit -v 6000000 && exec "$@"', 'sh', process.execPath, BIN]
  expect(String(execFileSync('sh', [...limited, ...args, '-q'], { cwd: folder }))).toContain(expected)
})
