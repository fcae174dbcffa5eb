import { expect, test } from 'vitest'
import { commandWords, inputPaths, parseArguments } from '../../../dist/lib/hadoop/streaming/arguments.js'
import { UnsupportedError } from '../../../dist/lib/hadoop/streaming/hadoop-settings.js'
import { adviceAfter, hadoopArguments } from '../../../dist/lib/hadoop/streaming/on-hadoop.js'
import { submissionOf } from '../../../dist/lib/hadoop/streaming/submission.js'
import { words } from './jobs.ts'

const submit = (text) => submissionOf(parseArguments(words(`-input in -output out ${text}`)).options)

test("Hadoop's options are separated from Riffle's, in any order", () => {
  const given = parseArguments(
    words('-input a b --memory 1g -Da=1 --mapper -x -q -D b=2 -lazyOutput -input=c'),
  )
  expect(given.options).toEqual({ input: ['a', 'b', 'c'], D: ['a=1', 'b=2'], mapper: ['-x'], lazyOutput: [] })
  expect(given.riffleWords).toEqual(['--memory', '1g', '-q'])
})

test('Hadoop gets its generic options first, and each list once', () => {
  const { options } = parseArguments(
    words('-input a b -files x -lazyOutput -Da=1 --mapper cat -files y#z -D b=2'),
  )
  expect(hadoopArguments(options)).toEqual(
    words('-files x,y#z -D a=1 -D b=2 -input a -input b -lazyOutput -mapper cat'),
  )
})

test('a job that fails on the cluster gets advice on files that were not sent', () => {
  const { options } = parseArguments(words('-files a#LICENSE -mapper [cat ./LICENSE package.json test]'))
  expect(adviceAfter(options, { outcome: 'failed', problem: [], applicationId: 'app' })).toEqual([
    expect.stringMatching(/^package.json is on this machine/),
    expect.stringContaining('yarn logs -applicationId app'),
  ])
  expect(adviceAfter(options, { problem: ['Input path does not exist: x'] })[0]).toContain('hadoop fs -put')
  expect(adviceAfter(options, { problem: ['User a does not have permission to submit'] })[0]).toContain('ACL')
  expect(adviceAfter(options, { outcome: 'succeeded', problem: [] })).toEqual([])
})

test('a command is cut at spaces, with quotes and no escapes', () => {
  expect(commandWords(`sh  -c 'a "b" | c' "it's" \\t $HOME`)).toEqual([
    'sh',
    '-c',
    'a "b" | c',
    "it's",
    '\\t',
    '$HOME',
  ])
})

test("commas separate inputs, but not a glob's choices", () => {
  expect(inputPaths('a,logs/{b,c}.gz,d')).toEqual(['a', 'logs/{b,c}.gz', 'd'])
})

test('options win over settings, and NONE over both', () => {
  expect(submit('').spec.reducers).toBe(1)
  expect(submit('-D mapred.reduce.tasks=4').spec.reducers).toBe(4)
  expect(submit('-D mapred.reduce.tasks=4 -numReduceTasks 2').spec.reducers).toBe(2)
  expect(submit('-numReduceTasks 2 -reducer NONE -combiner cat').spec).toMatchObject({
    reducers: 0,
    combiner: 'identity',
  })
})

test("settings that only tune Hadoop, and the job's own, reach the commands", () => {
  const { spec } = submit(
    '-D mapreduce.map.memory.mb=4096 -D mapreduce.map.failures.maxpercent=0 -D my.class=x',
  )
  expect(spec.commands.settings).toMatchObject({ 'mapreduce.map.memory.mb': '4096', 'my.class': 'x' })
})

test.for([
  '-inputformat com.example.AvroInputFormat',
  '-outputformat com.example.TextOutputFormat',
  '-partitioner org.apache.hadoop.mapred.lib.TotalOrderPartitioner',
  '-mapper org.apache.hadoop.mapred.lib.FieldSelectionMapReduce',
  '-io json',
  '-inputreader',
  '-libjars',
  '-conf',
  '-D mapred.max.map.failures.percent=5',
  '-D mapreduce.job.output.group.comparator.class=Mine',
  '-D mapreduce.job.output.key.comparator.class=Mine',
  '-D stream.io.identifier.resolver.class=Mine',
  '-D fs.defaultFS=hdfs://cluster',
  '-D mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.PassthroughCodec',
])('%s is refused by name', (text) => {
  const refused = () => submit(`-D mapred.output.compress=true ${text.includes(' ') ? text : `${text} x`}`)
  expect(refused).toThrow(UnsupportedError)
  expect(refused).toThrow(`${text} is not supported`)
})

test.for([
  ['-reduser cat', "no option '-reduser'"],
  ['-mapper a -mapper b', '-mapper is given twice'],
  ['-mapper', '-mapper needs a value'],
  ['-mapper []', '-mapper is empty'],
  ['-numReduceTasks many', '-numReduceTasks'],
  ['-cmdenv NAME', '-cmdenv takes NAME=VALUE'],
  ['-D stream.map.output.field.separator=', 'separator is empty'],
  ['-D mapred.text.key.partitioner.options=-k1x -partitioner KeyFieldBasedPartitioner', "has '-k1x'"],
  ['-mapper cat -io rawbytes -reducer aggregate', 'aggregate needs'],
])('%s is wrong usage', ([text, message]) => {
  expect(() => submit(text)).toThrow(message)
})
