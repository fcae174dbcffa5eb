// Validates Hadoop's options, and turns them into a spec and the options of the Job that runs it.

import { engineFile } from '../../base/engine-files.js'
import { UsageError } from '../../base/errors.js'
import { MAX_REDUCERS } from '../../base/limits.js'
import { IS_WINDOWS } from '../../base/platform.js'
import { parseAssignment, parseCount } from '../../base/units.js'
import type { JobSource } from '../../runners/bundle.js'
import { absolute } from '../../storage/paths.js'
import { type HadoopOptions, inputPaths, listedPaths } from './arguments.js'
import {
  parseComparator,
  parseInputFormat,
  parseMapper,
  parseOutputFormat,
  parsePartitioner,
  parseReducer,
} from './classes.js'
import { TEXT } from './data-types.js'
import { HadoopSettings, UnsupportedError, uriOf } from './hadoop-settings.js'
import { mapOutputTypes } from './pair-types.js'
import { PROTOCOLS } from './protocols.js'
import type { CommandConfig, CommandIO, ProtocolName, StreamingSpec } from './spec.js'

const REFUSED = [
  'conf',
  'additionalconfspec',
  'libjars',
  'inputreader',
  'mapdebug',
  'reducedebug',
  'background',
] as const

/** Throws a UsageError if Hadoop would refuse the options too, and an UnsupportedError if only Riffle does. */
export function submissionOf(options: HadoopOptions) {
  for (const name of REFUSED) if (options[name]) throw new UnsupportedError(`-${name}`)
  if (options.jt && options.jt[0] !== 'local') throw new UnsupportedError(`-jt ${options.jt[0]}`)
  if (!options.input || !options.output)
    throw new UsageError('A job needs -input and -output. See riffle streaming -help.')

  const settings = new HadoopSettings()
  for (const store of [...(options.fs ?? []), ...(options.dfs ?? [])])
    settings.define(`fs.defaultFS=${store}`)
  for (const text of [...(options.D ?? []), ...(options.jobconf ?? [])]) settings.define(text)

  const input = parseInputFormat(settings, options.inputformat?.[0])
  const { output, compress } = parseOutputFormat(
    settings,
    options.lazyOutput !== undefined,
    options.outputformat?.[0],
  )
  const reducers = reducerCount(options, settings)
  const reducer = parseReducer('-reducer', reducers > 0 ? options.reducer?.[0] : undefined)
  const combiner = parseReducer('-combiner', reducers > 0 ? options.combiner?.[0] : undefined)
  const mapIO = commandIO('map', options, settings)
  const ignoreKey = settings.flag('stream.map.input.ignoreKey') ?? input.kind === 'text'
  // Hadoop needs these for a mapper that is a class. Riffle infers the types, so it only marks them as read.
  for (const side of ['map.output.key', 'map.output.value', 'job.output.key', 'job.output.value'])
    settings.text(`mapreduce.${side}.class`)
  const attempts = ['map', 'reduce'].flatMap(
    (phase) => settings.integer(`mapreduce.${phase}.maxattempts`, 1) ?? [],
  )
  const name = settings.text('mapreduce.job.name') ?? 'streaming'
  const outputFolder = localPath(options.output[0])
  const implied = {
    'mapreduce.job.name': name,
    'mapreduce.output.fileoutputformat.outputdir': uriOf(absolute(outputFolder)),
  }
  const spec: StreamingSpec = {
    input,
    ignoreKey: ignoreKey && mapIO.input === 'text',
    mapper: parseMapper(options.mapper?.[0]),
    mapIO,
    combiner: reducer === 'aggregate' ? reducer : combiner,
    reducers,
    partitioner: parsePartitioner(settings, options.partitioner?.[0]),
    order: parseComparator(settings),
    keySeparator: settings.separator('mapreduce.map.output.key.field.separator'),
    reducer,
    reduceIO: commandIO('reduce', options, settings),
    output,
    commands: commandConfig(options, settings, implied), // last, because it refuses unread settings
  }
  assertTypesFit(spec)

  return {
    name,
    spec,
    options: {
      input: options.input.flatMap(inputPaths).map(localPath),
      output: outputFolder,
      files: sidePaths(options.files, options.file, options.cacheFile),
      archives: sidePaths(options.archives, options.cacheArchive),
      compress,
      maxAttempts: attempts.length > 0 ? Math.max(...attempts) : undefined,
    },
  }
}

/** The job file for a spec. */
export function streamingJobSource(name: string, spec: StreamingSpec): JobSource {
  const builder = JSON.stringify(engineFile('lib/hadoop/streaming/job.js'))
  const json = JSON.stringify(JSON.stringify(spec))
  return {
    name,
    source: `import { streamingJob } from ${builder}\nexport default streamingJob(JSON.parse(${json}))`,
  }
}

/** Hadoop takes `file:/a` as well as `file:///a`, and decodes neither. */
function localPath(path: string): string {
  const local = path.replace(/^file:(?:\/\/)?(?=\/)/, '')
  return IS_WINDOWS ? local.replace(/^\/(?=[a-z]:)/i, '') : local
}

function sidePaths(...lists: (string[] | undefined)[]): string[] {
  return [...new Set(listedPaths(...lists).map(localPath))]
}

function reducerCount(options: HadoopOptions, settings: HadoopSettings): number {
  const configured = settings.integer('mapreduce.job.reduces') ?? 1
  if (options.reducer?.[0] === 'NONE') return 0
  return parseCount('-numReduceTasks', options.numReduceTasks?.[0] ?? configured, 0, MAX_REDUCERS)
}

function commandIO(phase: 'map' | 'reduce', options: HadoopOptions, settings: HadoopSettings): CommandIO {
  function protocol(end: string): ProtocolName {
    const configured = settings.text(`stream.${phase}.${end}`)
    const name = (options.io?.[0] ?? configured ?? 'text').toLowerCase()
    if (Object.hasOwn(PROTOCOLS, name)) return name as ProtocolName
    const given = options.io ? `-io ${name}` : `-D stream.${phase}.${end}=${name}`
    throw new UnsupportedError(given, `It takes ${Object.keys(PROTOCOLS).join(', ')}.`)
  }
  return {
    input: protocol('input'),
    inputSeparator: settings.text(`stream.${phase}.input.field.separator`) ?? '\t',
    output: protocol('output'),
    outputSeparator: settings.separator(`stream.${phase}.output.field.separator`),
    keyFields: Math.max(1, settings.integer(`stream.num.${phase}.output.key.fields`, -Infinity) ?? 1),
  }
}

function commandConfig(
  options: HadoopOptions,
  settings: HadoopSettings,
  implied: Record<string, string>,
): CommandConfig {
  const variables = (options.cmdenv ?? []).map((text) => parseAssignment('-cmdenv', text))
  const settingChars = settings.integer('stream.jobconf.truncate.limit', -1) ?? -1
  return {
    launchFolder: process.cwd(),
    variables: Object.fromEntries(variables),
    settingChars: settingChars < 0 ? undefined : settingChars,
    failsOnExitCode: settings.flag('stream.non.zero.exit.is.failure') ?? true,
    timeoutMs: settings.integer('mapreduce.task.timeout') ?? 600_000,
    reporterPrefix: settings.text('stream.stderr.reporter.prefix') ?? 'reporter:',
    verbose: options.verbose !== undefined,
    settings: { ...settings.checked(), ...implied },
  }
}

function assertTypesFit(spec: StreamingSpec): void {
  const { combiner, reducer, partitioner, order, reducers, reduceIO } = spec
  const types = mapOutputTypes(spec)
  if (reducers === 0) return
  if (types.key !== TEXT && (partitioner.kind === 'fields' || order.length > 0))
    throw new UnsupportedError('Choosing fields of a key that is not text')
  if ((types.key !== TEXT || types.value !== TEXT) && [combiner, reducer].includes('aggregate'))
    throw new UsageError('aggregate needs a mapper whose keys and values are text.')
  const combined = PROTOCOLS[reduceIO.output].types
  if (typeof combiner !== 'string' && (combined.key !== types.key || combined.value !== types.value))
    throw new UsageError(
      "A combiner's output is read as stream.reduce.output says, so that must be the same as stream.map.output.",
    )
}
