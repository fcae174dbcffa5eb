import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { accessLog } from '../../dist/lib/formats/access-log/access-log.js'
import { multiline } from '../../dist/lib/formats/multiline.js'
import { readLog } from './log-support.js'

const REAL = join(import.meta.dirname, '../../../shared/real')

async function recordsIn(folder, format) {
  const records = []
  for (const name of readdirSync(join(REAL, folder))) {
    const splitSize = name.endsWith('.gz') ? Infinity : 10_000
    records.push(...(await readLog(join(REAL, folder, name), format, { splitSize })).records)
  }
  return records
}

function tally(values) {
  const counts = {}
  for (const value of values) counts[value] = (counts[value] ?? 0) + 1
  return counts
}

describe.skipIf(!existsSync(REAL))('real logs', () => {
  test("Apache's access log", async () => {
    const records = await recordsIn('access', accessLog())
    const statuses = { 200: 9126, 304: 445, 404: 213, 301: 164, 206: 45, 500: 3, 403: 2, 416: 2 }
    expect(tally(records.map(({ status }) => status))).toEqual(statuses)
    expect(records.reduce((total, { bytes }) => total + bytes, 0)).toBe(2_747_282_740)
    expect(new Set(records.map(({ ip }) => ip)).size).toBe(1753)
    const paths = Object.entries(tally(records.map(({ path }) => path)))
    expect(paths.sort((a, b) => b[1] - a[1])[0]).toEqual(['/favicon.ico', 807])
  })

  test("Kafka's log, with stack traces", async () => {
    const records = await recordsIn('kafka', multiline())
    expect(tally(records.map((record) => record.split(' ')[2]))).toEqual({ INFO: 2490, ERROR: 5, WARN: 1 })
    expect(records.join('\n').split('\n')).toHaveLength(2649)
  })
})
