// The local runner reads and writes HDFS, and Hadoop reads what it has written.

import { gzipSync } from 'node:zlib'
import { expect, inject, test } from 'vitest'
import { readHadoopConfig } from '../../../dist/lib/storage/hadoop-config.js'
import { example, jobText } from '../../support/sandbox.js'
import { run, streaming } from '../hadoop/run.js'
import { accessLines, cluster, clusterSandbox } from './support.js'

/** What Hadoop's own codecs and SequenceFile reader make of some files. */
async function hadoopText(glob) {
  const { status, stdout, stderr } = await run(cluster, 'hadoop', ['fs', '-text', glob])
  expect(status, stderr).toBe(0)
  return stdout
}

test('a job reads a folder and a glob in splits, and replaces its output by a rename', async () => {
  const files = {
    'logs/a/big.log': accessLines(20_000),
    'logs/b c%.gz': gzipSync(accessLines(900)),
    'logs/_SUCCESS': 'x',
  }
  for (let index = 0; index < 45; index++) files[`more/${index}.log`] = accessLines(index)
  const box = await clusterSandbox({ ...files, 'fails.ts': jobText(`map() { throw new Error('no') }`) })
  for (const [name, content] of Object.entries(files)) await box.put(name, content)
  const job = ['run', example('sessions.ts'), '--split-size', '300k', '--reducers', '1']
  const web = box.remote.replace(
    'hdfs://',
    `webhdfs://${readHadoopConfig().get('dfs.namenode.http-address')}`,
  )
  const remote = [`${box.remote}/logs`, `${web}/more/*.log`, '-o', `${box.remote}/new/out`]

  await box.succeed([...job, 'logs', 'more/*.log', '-o', 'out'])
  await box.succeed([...job, ...remote])
  expect(await box.remoteFiles('new/out')).toEqual(box.localFiles('out'))

  expect(await box.riffle([...job, ...remote])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('already exists'),
  })
  expect(await box.riffle(['run', 'fails.ts', ...remote, '--overwrite'])).toMatchObject({ status: 1 })
  expect(await box.remoteFiles('new/out')).toEqual(box.localFiles('out'))

  await box.succeed([
    'run',
    example('sort.ts'),
    `${box.remote}/more/1.log`,
    '-o',
    `${web}/new/out`,
    '--overwrite',
  ])
  expect((await box.get('new/out/part-r-00000')).toString()).toBe(accessLines(1))
  expect(await box.remoteNames('new')).toEqual(['out'])
})

test.each([
  ['gz', '.gz'],
  ['hadoop-lz4', '.lz4'],
  ['snappy', '.snappy'],
  ['deflate', '.deflate'],
])('Hadoop reads --compress %s', async (codec, extension) => {
  // With a line longer than Hadoop's buffers, and with a part that is empty.
  const text = `${accessLines(12_000)}${'é'.repeat(400_000)}\n`
  const job = jobText('map: (line, emit) => emit(line), partition: () => 0, reducers: 2, output: r.toLines()')
  const box = await clusterSandbox({ 'job.ts': job, text })
  await box.succeed(['run', 'job.ts', 'text', '--compress', codec, '-o', `${box.remote}/out`])
  expect(await box.remoteNames('out')).toEqual([
    '_SUCCESS',
    `part-r-00000${extension}`,
    `part-r-00001${extension}`,
  ])
  const sorted = text
    .split(/(?<=\n)/)
    .sort()
    .join('')
  expect((await hadoopText(`${box.remote}/out/part-*`)) === sorted).toBe(true)
})

test('Hadoop reads SequenceFiles of each compression and class, whole and in splits', async () => {
  const job = jobText(
    `map(line, emit, task) {
      for (const [name, options] of Object.entries(kinds)) task.output(name, r.toSequenceFile(options))(line, task.offset)
      if (task.offset > 0) return
      for (const [valueClass, value] of Object.entries(values)) task.output('v' + valueClass, r.toSequenceFile({ valueClass }))('é', value)
    },
    reducers: 0`,
    `const kinds = {
      k1: {}, k2: { compression: 'record' }, k3: { compression: 'record', codec: 'gzip' },
      k4: { compression: 'block' }, k5: { compression: 'block', codec: 'gzip', metadata: { by: 'riffle' } },
    }
    const values = {
      BooleanWritable: true, BytesWritable: Buffer.of(0, 255), DoubleWritable: -1.5, FloatWritable: 0.25,
      IntWritable: -7, LongWritable: 2n ** 62n, NullWritable: null, Text: 'ü', VIntWritable: 300, VLongWritable: -300,
    }`,
  )
  const text = accessLines(13_000)
  const box = await clusterSandbox({ 'job.ts': job, text })
  await box.succeed(['run', 'job.ts', 'text', '--split-size', '1g', '-o', `${box.remote}/out`])
  const pairs = text.replace(/(.*)\n/g, (_, line, offset) => `${line}\t${offset}\n`)
  expect((await hadoopText(`${box.remote}/out/k*`)) === pairs.repeat(5)).toBe(true)
  expect((await hadoopText(`${box.remote}/out/v*`)).trimEnd().split('\n')).toEqual(
    ['true', '00 ff', '-1.5', '0.25', '-7', '4611686018427387904', '(null)', 'ü', '300', '-300'].map(
      (value) => `é\t${value}`,
    ),
  )

  await box.succeed(['run', 'job.ts', 'text', '--split-size', '1g', '-o', 'out'])
  const { status, stderr } = await streaming(inject('localHadoop'), [
    ...['-D', 'fs.local.block.size=200000', '-mapper', 'cat', '-reducer', 'NONE'],
    ...['-inputformat', 'org.apache.hadoop.mapred.SequenceFileAsTextInputFormat'],
    ...['-input', box.path('out/k*'), '-output', box.path('split')],
  ])
  expect(status, stderr).toBe(0)
  const parts = box.parts('split')
  expect(parts.length).toBeGreaterThan(15)
  const lines = (all) => all.split('\n').sort().join('\n')
  expect(lines(parts.join('')) === lines(pairs.repeat(5))).toBe(true)
})
