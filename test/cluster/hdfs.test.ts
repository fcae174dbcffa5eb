import { randomBytes, randomUUID } from 'node:crypto'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { afterEach, beforeEach, expect, inject, test, vi } from 'vitest'
import { toLines, write as writeRecords } from '../../dist/lib/index.js'
import { Committer } from '../../dist/lib/output/committer.js'
import { readHadoopConfig } from '../../dist/lib/storage/hadoop-config.js'
import { hdfs } from '../../dist/lib/storage/hdfs/hdfs.js'
import { configFolder } from '../storage/hadoop-folder.js'
import { run } from './hadoop/run.js'

const cluster = inject('hadoop')
const config = readHadoopConfig(cluster)
const rpc = config.get('dfs.namenode.rpc-address')
const web = config.get('dfs.namenode.http-address')
let path = ''
let folder = ''

beforeEach(async () => {
  vi.stubEnv('HADOOP_CONF_DIR', cluster.HADOOP_CONF_DIR)
  path = `/tmp/${randomUUID()}`
  folder = `hdfs://${path}`
  await hdfs.makeFolder(folder)
})

afterEach(async () => {
  vi.unstubAllEnvs()
  await hdfs.remove(`webhdfs://${web}${path}`)
})

const write = (name, text = name) => hdfs.create(`${folder}/${name}`, [Buffer.from(text)])
const read = async (name, start = 0, end = Infinity) => buffer(hdfs.read(`${folder}/${name}`, start, end))
const rename = (from, to) => hdfs.rename(`${folder}/${from}`, `${folder}/${to}`)
const namesIn = async (url) => (await hdfs.list(url)).map(({ name }) => name)
const failsWith = (promise, code) => expect(promise).rejects.toMatchObject({ code })

async function fs(...args) {
  const { status, stdout, stderr } = await run({ ...cluster, LC_ALL: 'C.UTF-8' }, 'hadoop', ['fs', ...args])
  expect(status, stderr).toBe(0)
  return stdout
}

function* megabytes(count) {
  for (let i = 0; i < count; i++) yield Buffer.alloc(1 << 20)
}

test('streams a file in, and reads any range of it', async () => {
  const chunks = Array.from({ length: 40 }, (_, i) => randomBytes(i * 5000))
  const whole = Buffer.concat(chunks)
  const size = whole.length
  await hdfs.create(`${folder}/data`, Readable.from(chunks))
  expect(await hdfs.stat(`${folder}/data`)).toMatchObject({ kind: 'file', size })
  const places = [0, 1, 70_001, size - 1, size, size + 5, Infinity]
  for (const start of places) {
    for (const end of places) {
      expect((await read('data', start, end)).equals(whole.subarray(start, end)), `${start}-${end}`).toBe(
        true,
      )
    }
  }
})

test('reads across blocks what Hadoop wrote', async () => {
  await fs('-D', 'dfs.blocksize=1024', '-put', import.meta.filename, `${path}/source`)
  expect(String(await read('source'))).toBe(await fs('-cat', `${path}/source`))
  expect(await read('source', 1000, 3000)).toEqual((await read('source')).subarray(1000, 3000))
})

test('an empty file has no bytes', async () => {
  await hdfs.create(`${folder}/empty`, [])
  expect(await read('empty')).toHaveLength(0)
})

test('odd names are literal in every operation, and in every page of a listing', async () => {
  const odd = [
    'a b',
    'a+b',
    'a%20b',
    '100%',
    'é日本😀',
    'q?x=1&y#z',
    'a;b=c',
    '{x}[y]*',
    'back\\slash',
    `"it's"`,
  ]
  // Each name ends a page of the cluster's listing, which holds 20.
  for (const [i, name] of odd.entries()) {
    await hdfs.makeFolder(`${folder}/${name}`)
    await write(`${name}/${name}`, name)
    await rename(`${name}/${name}`, `${name}/m${name}`)
    const others = [...Array.from({ length: 19 }, (_, n) => `a${n}`), `m${name} `, `z${i}`]
    await Promise.all(others.map((other) => hdfs.makeFolder(`${folder}/${name}/${other}`)))
    expect((await namesIn(`${folder}/${name}`)).sort()).toEqual([...others, `m${name}`].sort())
    expect(String(await read(`${name}/m${name}`))).toBe(name)
  }
  const seenByHadoop = (await fs('-ls', '-C', path)).trimEnd().split('\n')
  expect(seenByHadoop.sort()).toEqual(odd.map((name) => `${path}/${name}`).sort())
  for (const name of odd) await hdfs.remove(`${folder}/${name}`)
  expect(await namesIn(folder)).toEqual([])
})

test('every spelling of a path has one canonical form and one identity, until the file is replaced', async () => {
  await write('f')
  const { identity } = await hdfs.stat(`${folder}/f`)
  for (const root of ['hdfs://', 'webhdfs://', `HDFS://${rpc}`, `webhdfs://${web}`]) {
    const spelling = `${root}${path}//x/.././f/`
    expect(await hdfs.canonical(spelling)).toBe(`hdfs://${rpc}${path}/f`)
    expect(await hdfs.stat(spelling)).toMatchObject({ identity })
  }
  await hdfs.remove(`${folder}/f`)
  await write('f')
  expect((await hdfs.stat(`${folder}/f`)).identity).not.toBe(identity)
})

test('rename replaces a file or an empty folder, and never enters or replaces a full one', async () => {
  for (const name of ['new', 'full', 'empty']) await hdfs.makeFolder(`${folder}/${name}`)
  for (const name of ['new/part', 'full/old', 'a', 'b']) await write(name)
  await failsWith(rename('new', 'full'), 'ENOTEMPTY')
  await failsWith(rename('a', 'full'), 'EISDIR')
  await failsWith(rename('new', 'a'), 'ENOTDIR')
  await failsWith(rename('new', 'new/inner'), 'EINVAL')
  await failsWith(rename('new', 'missing/inner'), 'ENOENT')
  await failsWith(rename('missing', 'c'), 'ENOENT')
  expect(await namesIn(`${folder}/full`)).toEqual(['old'])
  await rename('new', 'new')
  await rename('new', 'empty')
  await rename('a', 'b')
  expect(await namesIn(`${folder}/empty`)).toEqual(['part'])
  expect(String(await read('b'))).toBe('a')
  expect((await namesIn(folder)).sort()).toEqual(['b', 'empty', 'full'])
})

test("failures have Node's codes", async () => {
  await write('f')
  for (const absent of ['missing', 'f/inner']) {
    expect(await hdfs.stat(`${folder}/${absent}`)).toBeUndefined()
    await hdfs.remove(`${folder}/${absent}`)
  }
  await failsWith(read('missing'), 'ENOENT')
  await failsWith(read('.'), 'EISDIR')
  await failsWith(hdfs.list(`${folder}/missing`), 'ENOENT')
  await failsWith(hdfs.list(`${folder}/f`), 'ENOTDIR')
  await failsWith(hdfs.makeFolder(`${folder}/f`), 'EEXIST')
  await failsWith(hdfs.makeFolder(`${folder}/f/inner`), 'ENOTDIR')
  await failsWith(hdfs.makeFolder(`${folder}/a:b`), 'EINVAL')
  await failsWith(write('missing/inner'), 'ENOENT')
  await failsWith(write('f', 'other'), 'EEXIST')
  for (let i = 0; i < 10; i++) await failsWith(hdfs.create(`${folder}/f`, megabytes(64)), 'EEXIST')
  expect(String(await read('f'))).toBe('f')
})

test('a busy writer still gets a refusal', async () => {
  function* busy() {
    for (const chunk of megabytes(64)) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200)
      yield chunk.subarray(0, 100_000)
    }
  }
  await write('f')
  await failsWith(hdfs.create(`${folder}/f`, busy()), 'EEXIST')
})

test('a full quota is ENOSPC', async () => {
  const quota = ['org.apache.hadoop.hdfs.tools.DFSAdmin', '-setSpaceQuota', '1k', path]
  expect(await run(cluster, 'hadoop', quota)).toMatchObject({ status: 0 })
  await failsWith(write('small'), 'ENOSPC')
  await failsWith(hdfs.create(`${folder}/large`, megabytes(64)), 'ENOSPC')
})

test('content that fails fails the write with its own error', async () => {
  const failure = new Error('the reducer threw')
  function* content(count) {
    yield* megabytes(count)
    throw failure
  }
  for (const count of [0, 3])
    await expect(hdfs.create(`${folder}/f${count}`, content(count))).rejects.toBe(failure)
})

test('HADOOP_USER_NAME says who we are', async () => {
  vi.stubEnv('HADOOP_USER_NAME', 'visitor')
  await failsWith(write('f'), 'EACCES')
  await expect(hdfs.makeFolder(`${folder}/d`)).rejects.toThrow('Permission denied: user=visitor')
})

test.each(['027', 'u=rwx,g=rx,o='])('a name service with the umask %s', async (umask) => {
  const settings = {
    'fs.defaultFS': 'hdfs://prod',
    'fs.permissions.umask-mode': umask,
    'dfs.nameservices': 'prod',
    'dfs.namenode.rpc-address.prod': rpc,
    'dfs.namenode.http-address.prod': web.replace('127.0.0.1', '0.0.0.0'),
  }
  vi.stubEnv('HADOOP_CONF_DIR', configFolder(settings))
  await write('f')
  await hdfs.makeFolder(`hdfs://prod${path}/d`)
  expect(await fs('-stat', '%a', `${path}/f`, `${path}/d`)).toBe('640\n750\n')
})

test("a folder takes another's permissions", async () => {
  for (const name of ['old', 'new']) await hdfs.makeFolder(`${folder}/${name}`)
  await fs('-chmod', '750', `${folder}/old`)
  await fs('-chgrp', 'analysts', `${folder}/old`)
  await hdfs.setAccess(`${folder}/new`, (await hdfs.stat(`${folder}/old`)).access)
  expect((await fs('-stat', '%a %g', `${folder}/new`)).trim()).toBe('750 analysts')
})

test('a listing gives the same status for each child as stat', async () => {
  await write('file')
  await hdfs.makeFolder(`${folder}/folder`)
  const entries = await hdfs.list(folder)
  expect(entries).toHaveLength(2)
  for (const entry of entries) expect(await entry.info()).toEqual(await hdfs.stat(`${folder}/${entry.name}`))
})

test('a file and a folder are each replaced by a commit, and keep their permissions', async () => {
  await write('file')
  await hdfs.makeFolder(`${folder}/out`)
  await write('out/part-r-00000')
  await fs('-chmod', '750', `${path}/file`, `${path}/out`)

  await pipeline(['new'], writeRecords(`${folder}/file`, toLines(), { overwrite: true }))
  const committer = await Committer.check(`${folder}/out`, true)
  await committer.begin()
  await hdfs.makeFolder(committer.folderOf('a'))
  await hdfs.create(`${committer.folderOf('a')}/part-r-00001`, [])
  await committer.commitTask('a', ['part-r-00001'])
  await committer.commit()

  expect(String(await read('file'))).toBe('new\n')
  expect(await namesIn(folder)).toEqual(['file', 'out'])
  expect(await namesIn(`${folder}/out`)).toEqual(['_SUCCESS', 'part-r-00001'])
  expect(await fs('-stat', '%a', `${path}/file`, `${path}/out`)).toBe('750\n750\n')
})
