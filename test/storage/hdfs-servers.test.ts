// Servers that speak WebHDFS in their own ways: HttpFS, a Router, and a NameNode whose DataNodes fail.

import { text } from 'node:stream/consumers'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { HdfsError } from '../../dist/lib/storage/hdfs/errors.js'
import { hdfs } from '../../dist/lib/storage/hdfs/hdfs.js'
import { locationOf } from '../../dist/lib/storage/hdfs/location.js'
import { Retries } from '../../dist/lib/storage/hdfs/retries.js'
import { configure, redirect, refuse, serve } from './hdfs-mocks.js'

beforeEach(() => void configure({}))
afterEach(() => void vi.unstubAllEnvs())

/** HttpFS over `files`, in which a folder is null. It cannot list in pages. `beforeRename` may veto a rename. */
async function gateway(files, beforeRename = (_to, _options) => true) {
  const under = (path) => Object.keys(files).filter((name) => `${name}/`.startsWith(`${path}/`))
  const statusOf = (path) => ({
    type: files[path] === null ? 'DIRECTORY' : 'FILE',
    pathSuffix: path.split('/').pop(),
  })
  const host = await serve(({ op, destination, renameoptions }, response, { url }) => {
    const path = url.split('?')[0].replace('/webhdfs/v1', '')
    const answer = (reply) => response.end(JSON.stringify(reply))
    if (op === 'LISTSTATUS_BATCH') return refuse(response, 'UnsupportedOperationException')
    if (op === 'RENAME') {
      if (!beforeRename(destination, renameoptions)) return answer({ boolean: false })
      const to = files[destination] === null ? `${destination}/${statusOf(path).pathSuffix}` : destination
      if (to in files) return answer({ boolean: false })
      for (const name of under(path)) files[to + name.slice(path.length)] = files[name]
    }
    if (!(path in files)) return refuse(response, 'FileNotFoundException')
    if (op === 'GETFILESTATUS') return answer({ FileStatus: statusOf(path) })
    if (op === 'LISTSTATUS')
      return answer({ FileStatuses: { FileStatus: under(path).slice(1).map(statusOf) } })
    for (const name of under(path)) delete files[name]
    answer({ boolean: true })
  })
  return {
    root: `webhdfs://${host}`,
    rename: (from, to) => hdfs.rename(`webhdfs://${host}${from}`, `webhdfs://${host}${to}`),
  }
}

test('a folder is listed whole where it cannot be listed in pages', async () => {
  const { root } = await gateway({ '/in': null, '/in/a': '', '/in/b': '' })
  for (const _ of [1, 2]) expect(await hdfs.list(`${root}/in`)).toMatchObject([{ name: 'a' }, { name: 'b' }])
  await expect(hdfs.list(`${root}/none`)).rejects.toMatchObject({ code: 'ENOENT' })
})

test('a rename that is answered with false fails, and loses neither file', async () => {
  const files = { '/a': 'new', '/b': 'old' }
  let refusals = 3
  const { rename } = await gateway(files, (to) => to.endsWith('.replaced') || refusals-- <= 0)
  await expect(rename('/a', '/out')).rejects.toThrow('/out: HDFS would not move')
  await expect(rename('/a', '/b')).rejects.toThrow('/b: HDFS would not move')
  expect(files).toEqual({ '/a': 'new', '/b': 'old' })
})

test('an old file that cannot be put back outlives the staging folder, and is named', async () => {
  const files = { '/out': 'old' }
  const { root } = await gateway(files, (to) => to !== '/out')
  const staged = await hdfs.commitStrategy.stageFile({
    path: `${root}/out`,
    overwrite: true,
    isReplacing: async () => true,
  })
  const spies = [
    vi.spyOn(hdfs, 'makeFolder').mockImplementation(async (path) => {
      files[path.slice(root.length)] = null
    }),
    vi.spyOn(hdfs, 'create').mockImplementation(async (path) => {
      files[path.slice(root.length)] = 'new'
    }),
  ]
  await staged.write([]).finally(() => spies.map((spy) => spy.mockRestore()))
  const error = await staged.commit().catch((error) => error)
  await staged.abort()
  expect(Object.values(files)).toEqual(['old'])
  expect(error.message).toContain(root + Object.keys(files)[0])
})

test('renameNoReplace does not ask to overwrite, and keeps a file that is in the way', async () => {
  const files = { '/a': 'new', '/b': 'old' }
  const { root } = await gateway(files, (_to, options) => options === undefined)
  await expect(hdfs.renameNoReplace(`${root}/a`, `${root}/b`)).rejects.toMatchObject({ code: 'EEXIST' })
  await hdfs.renameNoReplace(`${root}/a`, `${root}/c`)
  expect(files).toEqual({ '/b': 'old', '/c': 'new' })
})

test('through a gateway, a rename replaces a file or an empty folder', async () => {
  const files = { '/a': 'new', '/b': 'old', '/new': null, '/new/part': 'x', '/empty': null }
  const { rename } = await gateway(files)
  await rename('/a', '/b')
  await rename('/new', '/empty')
  expect(files).toEqual({ '/b': 'new', '/empty': null, '/empty/part': 'x' })
})

test('it does not end up inside a folder that appears meanwhile', async () => {
  const [ours, theirs] = [
    { '/new': null, '/new/part': 'x' },
    { '/out': null, '/out/theirs': 'y' },
  ]
  const files = { ...ours }
  const { rename } = await gateway(files, () => Object.assign(files, theirs) && true)
  await expect(rename('/new', '/out')).rejects.toMatchObject({ code: 'ENOTEMPTY' })
  expect(files).toEqual({ ...ours, ...theirs })
})

/** A file whose NameNode redirects to `localhost` unless its address is excluded, and then does `otherwise`. */
async function fileOnLocalhost(send, otherwise) {
  const dataNode = await serve(({ offset }, response) => send('abcdef'.slice(offset), response))
  const host = await serve(({ op, offset, excludedatanodes }, response, { url }) => {
    if (op !== 'OPEN') return response.end(JSON.stringify({ FileStatus: { type: 'FILE', length: 6 } }))
    if (excludedatanodes === '127.0.0.1') return otherwise('abcdef'.slice(offset), response)
    redirect(response, `http://${dataNode.replace('127.0.0.1', 'localhost')}${url}`)
  })
  return `webhdfs://${host}/f`
}

test.each([
  ['is dead', (_, response) => response.destroy()],
  ['breaks off', (bytes, response) => response.write(bytes[0], () => response.destroy())],
])('a DataNode that %s is excluded by its address, from later reads too', async (_, fail) => {
  const send = vi.fn(fail)
  const url = await fileOnLocalhost(send, (bytes, response) => response.end(bytes))
  for (const _ of [1, 2]) expect(await text(hdfs.read(url, 0, 6))).toBe('abcdef')
  expect(send).toHaveBeenCalledOnce()
})

test('the only DataNode is tried again', async () => {
  const url = await fileOnLocalhost(
    (bytes, response) => response.end(bytes.slice(0, 2)),
    (_, response) => refuse(response, 'IOException', 'No active nodes contain this block'),
  )
  expect(await text(hdfs.read(url, 0, 6))).toBe('abcdef')
})

test('every DataNode that has failed is excluded, however many they are', async () => {
  const at = locationOf('webhdfs://127.0.0.1:1/f')
  const addresses = Array.from({ length: 9 }, (_, index) => `127.0.0.${index + 1}`)
  const left = [...addresses]
  const retries = new Retries(at)
  const query = await retries.run(async (_, avoiding) => {
    if (left.length === 0) return avoiding()
    await retries.blame(new URL(`http://${left.shift()}`))
    throw new HdfsError(at, 'ECONNRESET', 'dead', true)
  })
  expect(query).toEqual({ excludedatanodes: addresses.join() })
})
