import { symlinkSync } from 'node:fs'
import { relative } from 'node:path'
import { expect, test } from 'vitest'
import { isHiddenFromHadoop } from '../../dist/lib/input/hidden-names.js'
import { listInputs } from '../../dist/lib/input/listing.js'
import { sandbox } from '../support/sandbox.js'

const FILES = [
  'logs/b.log',
  'logs/a.gz',
  'logs/Z.log',
  'logs/deep/c.log',
  'logs/_temporary/d.log',
  'logs/.e',
  '[x].log',
]

function tree() {
  const box = sandbox(Object.fromEntries(FILES.map((name) => [name, 'text\n'])))
  const list = async (...inputs) =>
    (await listInputs(inputs.map((input) => box.path(input)))).files.map(({ name }) =>
      relative(box.folder, name),
    )
  return { ...box, list }
}

test.each([
  [['logs'], ['logs/Z.log', 'logs/a.gz', 'logs/b.log', 'logs/deep/c.log']],
  [['logs/*.log'], ['logs/Z.log', 'logs/b.log']],
  [['logs/**/*.log'], ['logs/Z.log', 'logs/b.log', 'logs/deep/c.log']],
  [['logs/{a,b}.*'], ['logs/a.gz', 'logs/b.log']],
  [
    ['logs/.e', 'logs/_temporary'],
    ['logs/.e', 'logs/_temporary/d.log'],
  ],
  [
    ['logs/b.log', 'logs/*.log'],
    ['logs/b.log', 'logs/Z.log'],
  ],
  [['[x].log'], ['[x].log']],
])('%j lists %j', async (inputs, expected) => {
  expect(await tree().list(...inputs)).toEqual(expected)
})

test('a broken link is refused, unless the glob leaves it out', async () => {
  const { path, list } = tree()
  const before = await list('logs/**/*.log')
  symlinkSync(path('unmounted'), path('logs/old.gz'))
  for (const input of ['logs', 'logs/*.gz'])
    await expect(list(input)).rejects.toThrow('old.gz: it is a broken link')
  expect(await list('logs/**/*.log')).toEqual(before)
})

test('a name that is hidden, or that the glob leaves out, is never looked up', async () => {
  const { path, list } = tree()
  for (const name of ['logs/.loop', 'logs/loop']) symlinkSync(path(name), path(name))
  expect(await list('logs/*.gz')).toEqual(['logs/a.gz'])
  await expect(list('logs')).rejects.toThrow(/ELOOP.*logs\/loop/)
})

test('files are in the order of their UTF-8 bytes, not of UTF-16', async () => {
  const names = ['a.log', 'a/b', 'é', '\uff21', '😀']
  for (const some of [names, names.slice(0, -1)]) {
    const { path } = sandbox(Object.fromEntries(some.map((name) => [`in/${name}`, ''])))
    expect((await listInputs([path('in')])).files.map(({ name }) => relative(path('in'), name))).toEqual(some)
  }
})

test('a link that leads back up is walked once', async () => {
  const { path, list } = tree()
  symlinkSync(path('logs'), path('logs/deep/up'))
  expect((await list('logs')).length).toBe(4)
})

test('a missing input, or a glob that matches nothing, is an error', async () => {
  await expect(tree().list('logs', 'nowhere')).rejects.toThrow('nowhere does not exist')
  await expect(tree().list('logs/*.zst')).rejects.toThrow('matches no file')
})

test("an underscore hides only the markers of a job's output, except by Hadoop's rule", async () => {
  const data = ['_.access.log', '_SUCCESS.log', '_site/a.log', 'part-0']
  const markers = [
    '_SUCCESS',
    '_temporary/0/part-0',
    '_metadata',
    '_committed_12',
    '_delta_log/0.json',
    '.part-0.crc',
  ]
  const { path } = sandbox(Object.fromEntries([...data, ...markers].map((name) => [`out/${name}`, ''])))
  for (const input of ['out', 'out/*', 'out/**/*']) {
    const list = async (rule) =>
      (await listInputs([path(input)], [], rule)).files.map(({ name }) => relative(path('out'), name))
    expect(await list(undefined)).toEqual(data)
    expect(await list(isHiddenFromHadoop)).toEqual(['part-0'])
  }
})

test.each(['_delta_log/0.json', '.hoodie/hoodie.properties'])(
  'a table with a log, %s, is read only by a glob',
  async (log) => {
    const { path } = sandbox({
      [`lake/t/${log}`]: '',
      'lake/t/day=1/a.parquet': '',
      'lake/plain/b.parquet': '',
    })
    for (const input of ['lake', 'lake/t', 'lake/*'])
      await expect(listInputs([path(input)])).rejects.toThrow(
        `name its files: '${path('lake/t')}/**/*.parquet'`,
      )
    expect((await listInputs([path('lake/t/**/*.parquet'), path('lake/plain')])).files).toHaveLength(2)
  },
)
