import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { ROOT, sandbox } from '../support/sandbox.js'

const fixture = (name) => join(ROOT, 'test/fixtures/codecs', name)

test('prints the bytes of any mix of codecs, and changes none', async () => {
  const awkward = Buffer.from('\0\0\xef\xbb\xbf\xff\r\nno newline', 'latin1')
  const compressed = ['bz2', 'deflate', 'gz', 'lz4', 'snappy', 'xz'].map((ending) =>
    fixture(`plain.txt.${ending}`),
  )
  const box = sandbox({ 'out/part-r-00000': awkward, 'out/_SUCCESS': 'hidden' })
  const { status, bytes, stderr } = await box.riffle(['cat', 'out', '-', ...compressed], {
    input: gzipSync(awkward),
  })
  const plain = readFileSync(fixture('plain.txt'))
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
  expect(bytes.equals(Buffer.concat([awkward, awkward, ...compressed.map(() => plain)]))).toBe(true)
})

test('a cut file is an error, unless it is salvaged', async () => {
  const box = sandbox({ 'cut.gz': gzipSync('first\n').subarray(0, -4), next: 'next\n' })
  const refused = await box.riffle(['cat', 'cut.gz', 'next'])
  expect(refused.status).toBe(1)
  expect(refused.stderr).toMatch(/cut\.gz.*--salvage/)
  const salvaged = await box.riffle(['cat', 'cut.gz', 'next', '--salvage', '--compress', 'gz'])
  expect(salvaged.status).toBe(0)
  expect(salvaged.stderr).toMatch(/cut\.gz.*is lost/)
  expect(gunzipSync(salvaged.bytes).toString()).toBe('first\nnext\n')
})
