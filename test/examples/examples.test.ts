import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { example, hasRealData, REAL, sandbox } from '../support/sandbox.js'

async function rowsOf(name, args, files = {}) {
  const { status, stdout, stderr } = await sandbox(files).riffle(['run', example(name), ...args, '--quiet'])
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
  return stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => line.split('\t'))
}

const total = (rows) => rows.reduce((sum, [, count]) => sum + Number(count), 0)
const request = (ip, minute) => `${ip} - - [01/May/2024:10:${minute}:00 +0000] "GET / HTTP/1.1" 200 5\n`

test('inverted index', async () => {
  const books = { 'books/a.txt': 'Cat dog\ncat', 'books/b.txt.gz': gzipSync('dog eel') }
  expect(await rowsOf('inverted-index.ts', ['books'], books)).toEqual([
    ['cat', 'a.txt'],
    ['dog', 'a.txt,b.txt.gz'],
    ['eel', 'b.txt.gz'],
  ])
})

test('join', async () => {
  const orders = [2, 1, 9, 2].map((user, id) => JSON.stringify({ id, user, total: 10 * id })).join('\n')
  const files = { 'users.csv': 'id,name\n1,first\n2,second\n3,idle\n', orders }
  const rows = await rowsOf(
    'join.ts',
    ['--input', 'orders=orders', '--input', 'users=users.csv', '--split-size', '30'],
    files,
  )
  expect(rows.map(String)).toEqual(['1,first,1,10', '2,second,0,0', '2,second,3,30', '9,,2,20'])
})

test('top words, with several reducers', async () => {
  const text = [...'abcdefghijkl'].map((letter, index) => `${letter} `.repeat(1 + (index >> 1))).join('\n')
  const rows = await rowsOf('top-words.ts', ['text', '--reducers', '3', '--split-size', '20'], { text })
  expect(rows.map((row) => row.join(''))).toEqual('k6 l6 i5 j5 g4 h4 e3 f3 c2 d2'.split(' '))
})

test('sessions, over rotated files', async () => {
  const files = { log: request('a', 59) + request('b', 40), 'log.1': request('a', 10) + request('b', 10) }
  expect(await rowsOf('sessions.ts', ['log*'], files)).toEqual([
    ['a', '2'],
    ['b', '1'],
  ])
})

describe.skipIf(!hasRealData)('on real data', () => {
  const access = join(REAL, 'access')

  test('word count', async () => {
    const rows = await rowsOf('wordcount.ts', [join(REAL, 'moby-dick.txt.gz')])
    expect([total(rows), rows.length]).toEqual([222_148, 17_144])
    expect(Object.fromEntries(rows)).toMatchObject({ the: '14715', of: '6742', whale: '1245' })
  })

  test('bytes per path, clients and errors', async () => {
    expect(total(await rowsOf('bytes-per-path.ts', [access]))).toBe(2_747_282_740)
    expect((await rowsOf('sessions.ts', [access])).length).toBe(1753)
    expect((await rowsOf('grep.ts', [access, '--param', 'pattern=" 404 '])).length).toBe(213)
  })
})
