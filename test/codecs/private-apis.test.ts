import { execFileSync } from 'node:child_process'
import Module from 'node:module'
import { Socket } from 'node:net'
import { expect, test } from 'vitest'
import { MODULE_COMPILE, MODULE_RESOLVE, SOCKET_WRITES, TIMER_STATE } from '../../dist/codecs/private-apis.js'
import { canInflateInPlace } from '../../dist/codecs/zlib-in-place.js'
import { ROOT } from '../support/sandbox.js'

/** Decompresses in a new process, with every core busy, after `sabotage` has run. Returns the text or the error. */
function decompressAfter(sabotage, codec, stored) {
  const script = `
    import { createRequire } from 'node:module'
    import { text } from 'node:stream/consumers'
    import zlib from 'node:zlib'
    import { threadPool } from './dist/codecs/flow.js'
    import { codecNamed } from './dist/codecs/registry.js'
    const require = createRequire(import.meta.url)
    const stored = ${stored}
    threadPool.hasIdleCore = () => false
    ${sabotage}
    const plain = codecNamed('${codec}').decompress((async function* () { yield stored })())
    process.stdout.write(await text(plain).catch((error) => error.message))`
  return String(execFileSync(process.execPath, ['--input-type=module', '-e', script], { cwd: ROOT }))
}

test('this Node has every private API that is used', () => {
  const timer = setTimeout(() => {})
  TIMER_STATE.assertIn(timer)
  clearTimeout(timer)
  SOCKET_WRITES.assertIn(new Socket())
  MODULE_COMPILE.assertIn(Module.prototype)
  MODULE_RESOLVE.assertIn(Module)
  expect(canInflateInPlace()).toBe(true)
})

test("a missing part of Node is named, with Node's version", () => {
  expect(() => TIMER_STATE.assertIn({ _destroyed: false, _repeat: null })).toThrow(
    `Node ${process.version} has no _idleTimeout`,
  )
})

test.each([
  ['is missing', 'undefined'],
  ['does something else', '() => {}'],
])("if zlib's writeSync %s, the thread pool inflates", (_, replacement) => {
  const sabotage = `Object.getPrototypeOf(zlib.createInflate()._handle).writeSync = ${replacement}`
  expect(decompressAfter(sabotage, 'deflate', "zlib.deflateSync('some text')")).toBe('some text')
})

test.each([
  [
    'xz',
    'fd377a585a000000',
    "require('xz-decompress').XzReadableStream._getModuleInstance = undefined",
    /^xz-decompress \d\S+ has no _getModuleInstance/,
  ],
  [
    'xz',
    'fd377a585a000000',
    "require('xz-decompress').XzReadableStream._getModuleInstance = async () => {}",
    /^xz-decompress \d\S+ has no memory/,
  ],
  [
    'zstd',
    '28b52ffd2000010000',
    "delete (await import('zstddec/stream')).ZSTDDecoder.prototype._init",
    /^zstddec \d\S+ has no _init/,
  ],
])('a library for %s that has changed is named, with its version (%#)', (codec, hex, sabotage, message) => {
  expect(decompressAfter(sabotage, codec, `Buffer.from('${hex}', 'hex')`)).toMatch(message)
})
