// Every block of JavaScript or TypeScript in the docs is run, and every link between them is followed.

import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { transformSync } from 'esbuild'
import { expect, test } from 'vitest'
import { ROOT, sandbox } from '../support/sandbox.js'

const pages = ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', 'bench/README.md']
  .concat(
    readdirSync(join(ROOT, 'docs'))
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  )
  .map((page) => ({ page, text: readFileSync(join(ROOT, page), 'utf8') }))

const snippets = pages.flatMap(({ page, text }) =>
  Array.from(text.matchAll(/^```[jt]s\n(.*?)^```/gms), ({ 1: code, index }) => ({
    place: `${page}:${text.slice(0, index).split('\n').length}`,
    code,
  })),
)

const request = (status) =>
  `192.0.2.1 - - [01/May/2024:10:00:00 +0000] "GET /docs HTTP/1.1" ${status} 512 "-" "curl/8.5"\n`
const FILES = {
  'logs/access.log': request(200),
  'logs/access.log.1': request(404),
  'logs/access.log.2.gz': gzipSync(request(500)),
  'events.ndjson': '{"type":"click","time":"2024-05-01T10:00:00Z","user":{"id":9007199254740993},"ms":12}\n',
  'users.csv': 'id,name,email,amount,country,shipped\n1,first,a@example.org,30,NZ,2024-05-01\n',
  'book.txt': 'the cat and the hat\n',
}

/** A job reads the file that suits its format, or an empty one if none does. */
function inputFor(code) {
  const format = /input: (\w+)/.exec(code)?.[1] ?? 'lines'
  return (
    { lines: 'book.txt', ndjson: 'events.ndjson', csv: 'users.csv', accessLog: 'logs' }[format] ?? 'empty'
  )
}

test.each(snippets)('$place runs', async ({ code }) => {
  const box = sandbox({
    ...FILES,
    empty: '',
    'snippet.ts': code,
    'snippet.mjs': transformSync(code, { loader: 'ts' }).code,
  })
  mkdirSync(box.path('node_modules'))
  symlinkSync(ROOT, box.path('node_modules/riffle-mr'))
  const { status, stderr } = /^export default/m.test(code)
    ? await box.riffle(['run', 'snippet.ts', inputFor(code), '-o', 'out'])
    : spawnSync(process.execPath, ['snippet.mjs'], { cwd: box.folder, encoding: 'utf8' })
  expect(status, stderr).toBe(0)
})

test('every link leads to a file, and to a heading in it', () => {
  const anchorsOf = (text) =>
    Array.from(text.matchAll(/^#+ (.*)/gm), ([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )
  const broken = pages.flatMap(({ page, text }) =>
    Array.from(text.replace(/^```.*?^```|`[^`\n]*`/gms, '').matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g))
      .filter(([, file, anchor]) => {
        const path = file ? join(ROOT, dirname(page), file) : join(ROOT, page)
        return !existsSync(path) || (anchor && !anchorsOf(readFileSync(path, 'utf8')).includes(anchor))
      })
      .map(([link]) => `${page} ${link}`),
  )
  expect(broken).toEqual([])
})
