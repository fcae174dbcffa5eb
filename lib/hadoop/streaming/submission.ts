// From Hadoop's options to a spec and the options of the Job that runs it. Whatever is refused, is refused here.

import { engineFile } from '../../base/engine-files.js'
import { UsageError } from '../../base/errors.js'
import { MAX_REDUCERS } from '../../base/limits.js'
import { describe } from '../../base/text.js'
import { parseCount } from '../../base/units.js'
import type { JobOptions } from '../../job/options.js'
import type { JobSource } from '../../runners/bundle.js'
import { absolute } from '../../storage/paths.js'
import { type HadoopOptions, inputPaths } from './arguments.js'
import { inputOf, mapperOf, orderOf, outputOf, partitionerOf, reducerOf } from './classes.js'
import { TEXT } from './data-types.js'
import { HadoopSettings, UnsupportedError, uriOf } from './hadoop-settings.js'
import { PROTOCOLS } from './protocols.js'
import type { CommandRules, ProtocolName, StreamingSpec, Wiring } from './spec.js'
import { mapOutputTypes } from './stage-types.js'

const REFUSED = [
  'conf',
  'additionalconfspec',
  'libjars',
  'inputreader',
  'mapdebug',
  'reducedebug',
  'background',
] as const

/** A job that is ready to be made. */
export interface Submission {
  readonly name: string
  readonly spec: StreamingSpec
  readonly options: Pick<JobOptions, 'files' | 'archives' | 'compress' | 'maxAttempts'> & {
    readonly input: string[]
    readonly output: string
  }
}

/** Throws a UsageError if Hadoop would refuse the options too, and an UnsupportedError if only Riffle does. */
export function submissionOf(options: HadoopOptions): Submission {
  for (const name of REFUSED) if (options[name]) throw new UnsupportedError(`-${name}`)
  if (options.jt && options.jt[0] !== 'local') throw new UnsupportedError(`-jt ${options.jt[0]}`)
  if (!options.input || !options.output)
    throw new UsageError('A job needs -input and -output. See riffle streaming -help.')

  const settings = new HadoopSettings()
  for (const store of [...(options.fs ?? []), ...(options.dfs ?? [])])
    settings.define(`fs.defaultFS=${store}`)
  for (const assignment of [...(options.D ?? []), ...(options.jobconf ?? [])]) settings.define(assignment)

  const input = inputOf(settings, options.inputformat?.[0])
  const { output, compress } = outputOf(settings, options.lazyOutput !== undefined, options.outputformat?.[0])
  const reducers = reducersOf(options, settings)
  const reducer = reducerOf('-reducer', reducers > 0 ? options.reducer?.[0] : undefined)
  const combiner = reducerOf('-combiner', reducers > 0 ? options.combiner?.[0] : undefined)
  const mapWiring = wiringOf('map', options, settings)
  const ignoreKey = settings.flag('stream.map.input.ignoreKey') ?? input.kind === 'text'
  const flow = {
    ...{ input, output, reducers, reducer, mapWiring },
    ignoreKey: ignoreKey && mapWiring.input === 'text',
    mapper: mapperOf(options.mapper?.[0]),
    combiner: reducer === 'aggregate' ? reducer : combiner,
    partitioner: partitionerOf(settings, options.partitioner?.[0]),
    order: orderOf(settings),
    keySeparator: settings.separator('mapreduce.map.output.key.field.separator'),
    reduceWiring: wiringOf('reduce', options, settings),
  }
  // Hadoop must be told these for a mapper that is a class. Riffle works them out.
  for (const side of ['map.output.key', 'map.output.value', 'job.output.key', 'job.output.value'])
    settings.text(`mapreduce.${side}.class`)
  const attempts = ['map', 'reduce'].flatMap(
    (phase) => settings.whole(`mapreduce.${phase}.maxattempts`, 1) ?? [],
  )
  const name = settings.text('mapreduce.job.name') ?? 'streaming'
  const outputFolder = localPath(options.output[0])
  const implied = {
    'mapreduce.job.name': name,
    'mapreduce.output.fileoutputformat.outputdir': uriOf(absolute(outputFolder)),
  }
  const spec = { ...flow, commands: rulesOf(options, settings, implied) }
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
export function sourceOf(name: string, spec: StreamingSpec): JobSource {
  const builder = JSON.stringify(engineFile('lib/hadoop/streaming/job.js'))
  const json = JSON.stringify(JSON.stringify(spec))
  return {
    name,
    source: `import { streamingJob } from ${builder}\nexport default streamingJob(JSON.parse(${json}))`,
  }
}

/** Hadoop takes `file:/a` as well as `file:///a`, and decodes neither. */
function localPath(path: string): string {
  return path.replace(/^file:(?:\/\/)?(?=\/)/, '')
}

function sidePaths(...lists: (string[] | undefined)[]): string[] {
  return [...new Set(lists.flatMap((list) => list ?? []).flatMap((paths) => paths.split(',').map(localPath)))]
}

function reducersOf(options: HadoopOptions, settings: HadoopSettings): number {
  const configured = settings.whole('mapreduce.job.reduces') ?? 1
  if (options.reducer?.[0] === 'NONE') return 0
  return parseCount('-numReduceTasks', options.numReduceTasks?.[0] ?? configured, 0, MAX_REDUCERS)
}

function wiringOf(phase: 'map' | 'reduce', options: HadoopOptions, settings: HadoopSettings): Wiring {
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
    keyFields: Math.max(1, settings.whole(`stream.num.${phase}.output.key.fields`, -Infinity) ?? 1),
  }
}

function rulesOf(
  options: HadoopOptions,
  settings: HadoopSettings,
  implied: Record<string, string>,
): CommandRules {
  const variables = (options.cmdenv ?? []).map((assignment) => {
    const cut = assignment.indexOf('=')
    if (cut < 1) throw new UsageError(`-cmdenv takes NAME=VALUE, not ${describe(assignment)}.`)
    return [assignment.slice(0, cut), assignment.slice(cut + 1)]
  })
  const settingChars = settings.whole('stream.jobconf.truncate.limit', -1) ?? -1
  return {
    launchFolder: process.cwd(),
    variables: Object.fromEntries(variables),
    settingChars: settingChars < 0 ? undefined : settingChars,
    failsOnExitCode: settings.flag('stream.non.zero.exit.is.failure') ?? true,
    timeoutMs: settings.whole('mapreduce.task.timeout') ?? 600_000,
    reporterPrefix: settings.text('stream.stderr.reporter.prefix') ?? 'reporter:',
    verbose: options.verbose !== undefined,
    settings: { ...settings.checked(), ...implied },
  }
}

function assertTypesFit(spec: StreamingSpec): void {
  const { combiner, reducer, partitioner, order, reducers, reduceWiring } = spec
  const types = mapOutputTypes(spec)
  if (reducers === 0) return
  if (types.key !== TEXT && (partitioner.kind === 'fields' || order.length > 0))
    throw new UnsupportedError('Choosing fields of a key that is not text')
  if ((types.key !== TEXT || types.value !== TEXT) && [combiner, reducer].includes('aggregate'))
    throw new UsageError('aggregate needs a mapper whose keys and values are text.')
  const combined = PROTOCOLS[reduceWiring.output].types
  if (typeof combiner !== 'string' && (combined.key !== types.key || combined.value !== types.value))
    throw new UsageError(
      "A combiner's output is read as stream.reduce.output says, so that must be the same as stream.map.output.",
    )
}
