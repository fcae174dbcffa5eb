import { mkdirSync, symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { settingsOf } from '../../../dist/lib/job/settings-of.js'
import { findHadoop } from '../../../dist/lib/runners/yarn/hadoop-client.js'
import { checkYarnSettings, streamingArguments } from '../../../dist/lib/runners/yarn/streaming-arguments.js'
import { sandbox } from '../../support/sandbox.js'

const onYarn = (options) => settingsOf({ input: 'in', runner: 'yarn', ...options })

function defined(options) {
  const step = { name: 'job', reducers: 1, archives: {}, specFile: '/o', manifest: 'm', output: 'o' }
  const args = streamingArguments(onYarn(options), step)
  return Object.fromEntries(args.filter((_, at) => args[at - 1] === '-D').map((pair) => pair.split('=')))
}

test('containers follow --memory, unless -D says otherwise', () => {
  expect(defined({})).toMatchObject({
    'mapreduce.map.memory.mb': '1024',
    'mapreduce.map.java.opts': '-Xmx320m',
  })
  expect(defined({ memory: '4g', define: { 'mapreduce.map.memory.mb': 9000 } })).toMatchObject({
    'mapreduce.map.memory.mb': '9000',
    'mapreduce.reduce.memory.mb': String(4096 + 512 + 192),
  })
})

test.each([
  [{ define: { 'mapreduce.job.reduces': 2 } }, 'Use { reducers }'],
  [{ define: { 'mapreduce.output.fileoutputformat.compress': true } }, 'Use { compress }'],
  [{ define: { 'mapreduce.map.failures.maxpercent': 5 } }, 'depends on its value'],
  [{ define: { 'mapreduce.job.output.key.comparator.class': 'X' } }, 'The job file decides'],
  [{ nodeArchive: 'node.tar.xz' }, '.tar.gz'],
  [{ nodeArchive: 'absent.tgz' }, 'does not exist'],
])('%j is refused', (options, message) => {
  expect(() => checkYarnSettings(onYarn(options))).toThrow(message)
})

test("Hadoop's tuning passes through", () => {
  const define = { 'mapreduce.map.output.compress': 'true', 'mapreduce.reduce.speculative': 'false' }
  checkYarnSettings(onYarn({ define, nodeArchive: 'hdfs:///apps/node.tar.gz' }))
  expect(defined({ define })).toMatchObject(define)
})

test('the Streaming jar is found beside the command, through a link', () => {
  const box = sandbox({
    'apache/bin/hadoop': '',
    'apache/share/hadoop/tools/lib/hadoop-streaming-3.4.2-sources.jar': '',
    'apache/share/hadoop/tools/lib/hadoop-streaming-3.4.2.jar': '',
    'lib/hadoop/bin/hadoop': '',
    'lib/hadoop-mapreduce/hadoop-streaming.jar': '',
    'opt/bare/bin/hadoop': '',
  })
  mkdirSync(box.path('bin'))
  symlinkSync(box.path('lib/hadoop/bin/hadoop'), box.path('bin/hadoop'))
  const PATH = box.path('bin')
  expect(findHadoop({ PATH }).streamingJar).toBe(box.path('lib/hadoop-mapreduce/hadoop-streaming.jar'))
  expect(findHadoop({ PATH, HADOOP_HOME: box.path('apache') }).streamingJar).toMatch(/3\.4\.2\.jar$/)
  expect(() => findHadoop({ HADOOP_HOME: box.path('opt/bare') })).toThrow('Name it in HADOOP_STREAMING_JAR')
  expect(() => findHadoop({ PATH, HADOOP_STREAMING_JAR: box.path('absent') })).toThrow('does not exist')
  expect(() => findHadoop({ PATH: box.tmp })).toThrow('needs the hadoop command')
})
