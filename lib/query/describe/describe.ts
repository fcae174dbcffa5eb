// `--describe`: what is in an input. Where a query would refuse it, this says why, and shows what it can.

import { setTimeout as delay } from 'node:timers/promises'
import { partsOf, RiffleError, UsageError } from '../../base/errors.js'
import { spell } from '../../base/message.js'
import { offerOf } from '../../formats/columns/offers.js'
import { columnNamed } from '../../formats/csv/header.js'
import { zoneNamed } from '../../formats/time/calendar.js'
import { timeOptionsOf } from '../../formats/time/flags.js'
import { fetchingAhead } from '../../input/fetched-objects.js'
import type { InputFormat } from '../../input/format.js'
import type { InputFile } from '../../input/split.js'
import { Module } from '../code/module.js'
import { formatOf, type QueryFormat, queryFormat } from '../formats.js'
import { timeStandIn } from '../plan/fields.js'
import { planOf, type QueryOptions } from '../plan/query.js'
import type { Preview } from '../preview.js'
import { Clock } from '../runtime/clock.js'
import { withFileTimes } from '../runtime/inputs.js'
import { Spelling } from '../runtime/spelling.js'
import { Census, type FieldTally } from './census.js'
import { Sample } from './sample.js'

/** Each file's own format is found for up to this many, if they are not all in one. */
const MOST_JUDGED_FILES = 200
const PIPE_PATIENCE_MS = 2000

/** The files of one format. */
export interface Description {
  readonly format: QueryFormat
  /** Whether the options named the format. */
  readonly isGiven: boolean
  readonly sample: Sample
  readonly census: Census
  readonly clock: Clock
  /** The fields that `--since` tests, in the order in which it tries them. */
  readonly timeFields: readonly FieldTally[]
  /** The one that a query may call `time`, although it has another name. */
  readonly timeStandIn?: string
  /** Why its files are shown as plain lines. */
  readonly doubt?: string
}

export interface Descriptions {
  readonly parts: readonly Description[]
  /** How many files the input has that are not empty. */
  readonly files: number
}

const inWords = (error: unknown) => spell(partsOf(error), 'query')

export async function describeInput(options: QueryOptions, preview: Preview): Promise<Descriptions> {
  zoneNamed(options.tz) // throws if there is no such zone
  // A slow pipe may open with a banner or a header, so it is given a moment to say more.
  const patience = delay(PIPE_PATIENCE_MS, false, { ref: false })
  for (;;) {
    const [attempt] = await Promise.allSettled([describeSoFar(options, preview)])
    const isEmpty =
      attempt.status === 'rejected' || attempt.value.parts.every(({ sample }) => sample.records === 0)
    if (await (isEmpty ? preview.waitForMore() : Promise.race([preview.waitForMore(), patience]))) continue
    if (attempt.status === 'rejected') throw attempt.reason
    return attempt.value
  }
}

async function describeSoFar(options: QueryOptions, preview: Preview): Promise<Descriptions> {
  const given = formatOf(options)
  const groups: Group[] = given ? [{ preview, name: given.name }] : await groupsByFormat(preview)
  const parts: Description[] = []
  for (const { preview: own, name, doubt } of groups) {
    const format =
      given ?? queryFormat(name, { flags: doubt ? {} : (options.flags ?? {}), timeZone: options.tz })
    const part = { ...(await describeAs(format, options, own)), isGiven: given !== undefined, doubt }
    const [error] = part.sample.errors
    const asLines = error && part.sample.records === 0 && (await describeAs(plainLines(), options, own))
    parts.push(
      asLines && asLines.sample.records > 0
        ? { ...asLines, isGiven: false, doubt: `As ${name}: ${inWords(error)}` }
        : part,
    )
  }
  const failure = parts.flatMap(({ sample }) => sample.errors).at(0) ?? preview.error
  if (failure && parts.every(({ sample }) => sample.records === 0)) throw failure
  return { parts, files: preview.files.length }
}

const plainLines = () => queryFormat('lines', { flags: {} })

interface Group {
  readonly preview: Preview
  readonly name: string
  readonly doubt?: string
}

async function groupsByFormat(preview: Preview): Promise<Group[]> {
  const { recognise } = await import('../recognise.js')
  try {
    const name = await recognise(preview)
    return name ? [{ preview, name }] : []
  } catch (error) {
    if (!(error instanceof UsageError)) throw error
  }
  const groups = new Map<string | undefined, { files: Set<InputFile>; doubt?: string }>()
  for (const file of fetchingAhead(preview.spreadFiles(MOST_JUDGED_FILES), (one) => one)) {
    let doubt: string | undefined
    const name = await recognise(preview.only((other) => other === file)).catch((error) => {
      if (!(error instanceof UsageError)) throw error
      doubt = inWords(error)
      return undefined
    })
    // A file with no text joins the plain ones, whose reading says what is wrong with it.
    const key = doubt ? undefined : (name ?? 'lines')
    const group = groups.get(key) ?? { files: new Set(), doubt }
    groups.set(key, group)
    group.files.add(file)
  }
  return Array.from(groups, ([name = 'lines', { files, doubt }]) => ({
    preview: preview.only((file) => files.has(file)),
    name,
    doubt,
  }))
}

async function describeAs(format: QueryFormat, options: QueryOptions, preview: Preview) {
  const times = timeOptionsOf({ flags: options.flags ?? {}, timeZone: options.tz })
  const clock = new Clock(times)
  const module = new Module()
  const input = module.evaluate(format.code(module), times) as InputFormat
  const census = new Census(format, preview.folders, new Spelling(clock))
  const read = offerOf(input)?.outline?.(true) ?? (input.text && withFileTimes(input.read))
  const reader = read ? { ...input, read } : input
  const sample = await new Sample(preview, reader, (batch, file) => census.add(batch, file.name)).read()
  return { format, sample, census, clock, ...timeIn(census.fields, format, preview) }
}

/** It asks the planner, so that the answer is that of `--since`. */
function timeIn(fields: readonly FieldTally[], format: QueryFormat, { folders }: Preview) {
  const own = fields.filter(({ name }) => name !== undefined && !folders.all.includes(name))
  const names = own.map(({ name }) => name as string)
  let wanted: unknown
  try {
    wanted = planOf({ since: 'now', agg: ['count()'] }, format, names, folders).period?.time
  } catch (error) {
    if (!(error instanceof RiffleError)) throw error
  }
  const indexOf = (name: string) =>
    format.shape === 'table' ? columnNamed(name, names) : names.indexOf(name)
  const found = Array.isArray(wanted) ? wanted.map((name) => own[indexOf(name)]) : []
  return {
    timeFields: [...new Set(found)].filter((field) => field?.holdsTime),
    timeStandIn: timeStandIn(format, names, folders),
  }
}
