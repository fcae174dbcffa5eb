// What listing and reading an input ask of a remote store.

import { buffer } from 'node:stream/consumers'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { listInputs } from '../../dist/lib/input/listing.js'
import { storedBytes, storedHead } from '../../dist/lib/input/stored-bytes.js'
import { findSideFiles, unpackSideFiles } from '../../dist/lib/job/side-files.js'
import { sandbox } from '../support/sandbox.js'
import { configure, refuse, serve } from './hdfs-mocks.js'

beforeEach(() => void configure({}))
afterEach(() => void vi.unstubAllEnvs())

/** Serves the folder `/in`, and keeps each request's query. */
async function folderOf(files) {
  const requests = []
  const statusOf = (name) =>
    name
      ? {
          type: 'FILE',
          pathSuffix: name,
          length: files[name].length,
          fileId: 2 + Object.keys(files).indexOf(name),
        }
      : { type: 'DIRECTORY', length: 0, fileId: 1 }
  const host = await serve((query, response, { url }) => {
    requests.push(query)
    const name = url.split('?')[0].replace(/^\/webhdfs\/v1\/in\/?/, '')
    if (name && !(name in files)) return refuse(response, 'FileNotFoundException')
    if (query.op === 'OPEN') return response.end(files[name].substr(query.offset, query.length))
    const partialListing = { FileStatuses: { FileStatus: Object.keys(files).map(statusOf) } }
    response.end(
      JSON.stringify({
        FileStatus: statusOf(name),
        DirectoryListing: { partialListing, remainingEntries: 0 },
      }),
    )
  })
  const url = `webhdfs://${host}/in`
  const { files: listed } = await listInputs([url])
  return { url, listed, requests }
}

test('listing a folder takes no request for each file', async () => {
  const files = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`f${10 + n}`, 'x'.repeat(n)]))
  const { listed, requests } = await folderOf(files)
  expect(listed.map(({ size }) => size)).toEqual(Object.values(files).map(({ length }) => length))
  expect(requests.map(({ op }) => op)).toEqual(['GETFILESTATUS', 'LISTSTATUS_BATCH'])
})

test('a listed file is read without being looked up again', async () => {
  const { listed, requests } = await folderOf({ a: 'one\ntwo\n' })
  requests.length = 0
  expect(String(await storedHead(listed[0]))).toBe('one\ntwo\n')
  expect(String(await buffer(storedBytes(listed[0], 4, Buffer.from('\n'))))).toBe('two\n')
  expect(requests.map(({ op }) => op)).toEqual(['OPEN', 'OPEN'])
})

test('a split asks for little more than its range, and for the rest only if it reads on', async () => {
  const content = Array.from({ length: 200_000 }, (_, n) => `${n}\n`).join('')
  const { listed, requests } = await folderOf({ a: content })
  const open = () => storedBytes(listed[0], 1000, undefined, undefined, 5000)
  requests.length = 0
  for await (const _ of open()) break
  expect(requests).toMatchObject([{ offset: '1000', length: String(4000 + 65_536) }])
  requests.length = 0
  expect(String(await buffer(open())) === content.slice(1000)).toBe(true)
  expect(requests).toHaveLength(3)
})

test('a file that has shrunk since it was listed is reported, and not retried', async () => {
  const files = { a: 'one\ntwo\n' }
  const { listed, requests } = await folderOf(files)
  files.a = 'one\n'
  await expect(buffer(storedBytes(listed[0], 0))).rejects.toThrow('truncated while the job ran')
  expect(requests.filter(({ op }) => op === 'OPEN')).toHaveLength(1)
})

test('a remote side folder is downloaded', async () => {
  const box = sandbox()
  const { url } = await folderOf({ a: 'one', b: 'two' })
  await unpackSideFiles(await findSideFiles({ files: [url], archives: [] }, box.folder))
  expect([box.read('side-0/in/a'), box.read('side-0/in/b')]).toEqual(['one', 'two'])
})
