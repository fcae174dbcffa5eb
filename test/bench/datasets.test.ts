import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { afterAll, expect, test, vi } from 'vitest'

const cache = mkdtempSync(join(tmpdir(), 'riffle-datasets-'))
afterAll(() => rmSync(cache, { recursive: true }))
vi.stubEnv('RIFFLE_BENCH_CACHE', cache)
const { ensureDataset } = await import('../../bench/data/datasets.js')
const { THREE_LINES } = await import('../../bench/suites.js')
const { SMALL_LOG } = await import('../../bench/query/questions.js')

const filesOf = ({ path }) => readdirSync(path).map((name) => readFileSync(join(path, name)))

test('the same lines come out however they are cut and compressed, and the totals are true', async () => {
  const data = { kind: 'worldText', megabytes: 0.05 }
  const whole = await ensureDataset(data)
  const cut = filesOf(await ensureDataset({ ...data, files: 8, gzip: true }))
  const [bytes] = filesOf(whole)
  expect(cut).toHaveLength(8)
  expect(gunzipSync(Buffer.concat(cut)).equals(bytes)).toBe(true)
  expect(whole).toMatchObject({ bytes: bytes.length, lines: bytes.toString().split('\n').length - 1 })
})

test('a dataset is generated once', async () => {
  const onGenerate = vi.fn()
  const data = { kind: 'sortedRows', megabytes: 0.01 }
  expect(await ensureDataset(data, onGenerate)).toEqual(await ensureDataset(data, onGenerate))
  expect(onGenerate).toHaveBeenCalledOnce()
})

test('the start-up input has three lines', async () => {
  expect((await ensureDataset(THREE_LINES)).lines).toBe(3)
})

test("the small query's input has 2,000 lines", async () => {
  expect((await ensureDataset(SMALL_LOG)).lines).toBe(2000)
})
