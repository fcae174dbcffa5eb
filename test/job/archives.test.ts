import { mkdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs'
import { crc32, gzipSync } from 'node:zlib'
import { create } from 'tar'
import { expect, test } from 'vitest'
import { unpack } from '../../dist/lib/job/archives.js'
import { sandbox } from '../support/sandbox.js'

const LINK = 0o120777

/** A zip of stored entries, none of which is marked as UTF-8. */
function zipOf(...entries) {
  const [bodies, directory] = [[], []]
  for (const [given, text, mode = 0o100644] of entries) {
    const [name, content] = [Buffer.from(given), Buffer.from(text)]
    const header = Buffer.alloc(26)
    for (const [at, value] of [crc32(content), content.length, content.length, name.length].entries())
      header.writeUInt32LE(value, 10 + 4 * at)
    const place = Buffer.alloc(14)
    place.writeUInt16LE(mode, 8)
    place.writeUInt32LE(Buffer.concat(bodies).length, 10)
    bodies.push(Buffer.from('PK\x03\x04'), header, name, content)
    directory.push(Buffer.from('PK\x01\x02\x14\x03'), header, place, name)
  }
  const end = Buffer.from('PK\x05\x06'.padEnd(22, '\0'))
  end.writeUInt16LE(entries.length, 10)
  end.writeUInt32LE(Buffer.concat(directory).length, 12)
  end.writeUInt32LE(Buffer.concat(bodies).length, 16)
  return Buffer.concat([...bodies, ...directory, end])
}

function tarOf(files, links = {}) {
  const box = sandbox(files)
  for (const [name, target] of Object.entries(links)) symlinkSync(target, box.path(name))
  create({ file: box.path('tar'), cwd: box.folder, sync: true }, Object.keys({ ...files, ...links }))
  return readFileSync(box.path('tar'))
}

async function unpacked(archive, box = sandbox()) {
  mkdirSync(box.path('to'))
  await unpack(box.write('archive', archive), box.path('to'))
  return box
}

test("a zip's names are UTF-8 if they can be, and else in the code page of DOS", async () => {
  const box = await unpacked(zipOf(['größe 日本', ''], [Buffer.from('caf\x82', 'latin1'), '']))
  expect(box.list('to')).toEqual(['café', 'größe 日本'])
})

test.each([
  ['zip', () => zipOf(['latest', 'PKG/é', LINK], ['PKG/é', 'data'])],
  ['tar', () => tarOf({ 'PKG/é': 'data' }, { latest: 'PKG/é' })],
])('a link in a %s is a link', async (_name, make) => {
  const box = await unpacked(make())
  expect([readlinkSync(box.path('to/latest')), box.read('to/latest')]).toEqual(['PKG/é', 'data'])
})

test.each([
  ['leads outside', [['up', '..', LINK]]],
  [
    'has a file below it',
    [
      ['up', '..', LINK],
      ['up/file', 'x'],
    ],
  ],
  [
    'has a link below it',
    [
      ['up', '..', LINK],
      ['up/link', 'x', LINK],
    ],
  ],
])('a zip is refused if a link %s', async (_name, entries) => {
  const box = sandbox()
  await expect(unpacked(zipOf(...entries), box)).rejects.toThrow('Cannot unpack')
  expect(box.list()).toEqual(['archive', 'to'])
})

function changed(archive) {
  archive.write('9', archive.indexOf('price=1') + 6)
  return archive
}
const PRICES = { a: 'price=100', b: 'x'.repeat(2000) }

test('a changed byte in a zip is refused, with its entry', async () => {
  await expect(unpacked(changed(zipOf(['p.txt', PRICES.a])))).rejects.toThrow('p.txt is damaged')
})

test.each([
  ['a cut zip', () => zipOf(['a', PRICES.a]).subarray(0, -30)],
  ['a changed tgz', () => changed(gzipSync(tarOf(PRICES), { level: 0 }))],
  ['a tgz without its checksum', () => gzipSync(tarOf(PRICES)).subarray(0, -8)],
  ['a tar cut in a file', () => tarOf(PRICES).subarray(0, 2000)],
  ['a tar cut in a header', () => tarOf(PRICES).subarray(0, 1100)],
  ['a tar cut between files', () => tarOf(PRICES).subarray(0, 1024)],
])('%s is refused', async (_name, make) => {
  await expect(unpacked(make())).rejects.toThrow('Cannot unpack')
})
