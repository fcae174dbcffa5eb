// The YARN runner from end to end, with real containers but stand-ins for Hadoop and HDFS.

import { expect, test } from 'vitest'
import { INT32, leaf, tableOf } from '../../formats/parquet/craft.js'
import { hasArchivers, shell } from '../../support/archives.js'
import { jobText } from '../../support/sandbox.js'
import { yarnSandbox } from './stand-ins.js'

test('a job uploads its input, and takes in its parts, bad records and counters', async () => {
  const box = await yarnSandbox({
    'job.ts': jobText('input: r.ndjson(), map: ({ k }, emit) => emit(k, 1), combine: r.sum'),
    in: '{"k":"b"}\n{broken\n{"k":"a"}\n{"k":"b"}\n',
  })
  await box.onYarn('run job.ts in -o out --reducers 2 --skip-bad 1 --rejects bad --report r.json'.split(' '))
  expect(box.list('out')).toEqual(['_SUCCESS', 'part-r-00000', 'part-r-00001'])
  expect(box.parts('out').join('')).toBe('a\t1\nb\t2\n')
  expect(box.read('bad')).toContain('{broken')
  expect(box.json('r.json')).toMatchObject({
    id: 'application_1_1',
    counters: { MAP_SKIPPED_RECORDS: 1, REDUCE_OUTPUT_RECORDS: 2, NUM_KILLED_MAPS: 3 },
  })
})

test('a query of several steps reads standard input and prints what it prints locally', async () => {
  const box = await yarnSandbox({})
  const [args, input] = ['query - --by k --top 2'.split(' '), '{"k":"a"}\n{"k":"b"}\n{"k":"b"}\n{"k":"c"}\n']
  const { stdout } = await box.onYarn(args, input)
  expect(stdout).toContain('b\t2')
  expect(stdout).toBe((await box.riffle(args, { input })).stdout)
})

test.skipIf(!hasArchivers)('containers read the members of the archives that were uploaded', async () => {
  const box = await yarnSandbox({ a: '{"k":"a"}\n', b: '{"k":"b"}\n{"k":"b"}\n' })
  shell(box, 'mkdir in; tar czf in/1.tgz a b; tar cf 2.tar b; zip in/3.zip 2.tar a')
  const { stdout } = await box.onYarn('query in --by _file --sort _file'.split(' '))
  expect(stdout).toBe('in/1.tgz/a\t1\nin/1.tgz/b\t2\nin/3.zip/2.tar/b\t2\nin/3.zip/a\t1\n')
})

test("a lookup's table travels with a query", async () => {
  const box = await yarnSandbox({
    in: '{"k":"a"}\n{"k":"b"}\n',
    't/1.csv': 'k,v\na,1\n',
    't/2.csv': 'k,v\nb,2\n',
  })
  await box.onYarn([
    'query',
    'in',
    '--lookup',
    't/*.csv as t on k == t.k',
    '--by',
    't._file, t.v',
    '-o',
    'out',
  ])
  expect(box.parts('out').join('')).toBe('t/1.csv\t1\t1\nt/2.csv\t2\t1\n')
})

test('partitions are written by a step of their own, with one schema from every task', async () => {
  const box = await yarnSandbox({
    'in/1': '{"k":"b","v":1,"late":null}\n{"k":"a","v":2}\n',
    'in/2': '{"k":"b","v":2.5,"late":"x"}\n',
  })
  const query = 'query in --select k,v,late --partition-by k --split-size 1 --reducers 2'.split(' ')
  await box.onYarn([...query, '--to', 'parquet', '-o', 'out'])
  expect(box.list('out')).toEqual(['_SUCCESS', 'k=a', 'k=b'])
  const { stdout } = await box.riffle(['query', 'out', '--select', 'k,v,late'])
  expect(stdout).toBe('a\t2\t\nb\t1\t\nb\t2.5\tx\n')
})

test('containers read Parquet', async () => {
  const box = await yarnSandbox({ in: tableOf([leaf('n', INT32)], [[[1], [2]], [[4]]]) })
  expect((await box.onYarn(['query', 'in', '--where', 'n > 2'])).stdout).toBe('{"n":4}\n')
})
