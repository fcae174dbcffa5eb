// The query suite's questions, each as Riffle's arguments and as DuckDB's SQL. Sizes are those of scale 1.
import type { DatasetSpec } from '../data/datasets.js'
import { PROXY_FORMAT } from '../data/query-lines.js'
import { projectFile } from '../paths.js'
import { type ProgramName, REFERENCE_WORKLOADS } from '../workloads.js'

export interface Question {
  data: DatasetSpec
  /** Riffle's command, without its input and output. */
  args: string[]
  /** `files` is a glob, as an SQL literal. */
  sql(files: string): string
  /** The program that asks the same, for the other peers. */
  program?: ProgramName
}

const LOGS = REFERENCE_WORKLOADS.sessions.data
const GZIPPED_LOGS = REFERENCE_WORKLOADS.logs.data
const EVENTS: DatasetSpec = { kind: 'serviceLog', megabytes: 1000 }

/** The seeded access log, cut after its 2,000th line. It is the same at every scale. */
export const SMALL_LOG: DatasetSpec = { kind: 'accessLog', megabytes: 0.4099 }

/** A list of columns as DuckDB takes it. Those with no type are text. */
function columns(names: string, types: Record<string, string> = {}): string {
  const typed = names.split(' ').map((name) => `"${name}": '${types[name] ?? 'text'}'`)
  return `columns = {${typed.join(', ')}}`
}

const spaced = (files: string, names: string) =>
  `read_csv(${files}, header = false, auto_detect = false, delim = ' ', quote = '"',
     ${columns(names, { status: 'int', bytes: 'bigint' })})`

const log = (files: string) =>
  spaced(files, 'ip identity login stamp zone request status bytes referrer agent')

const events = (files: string) =>
  `read_json(${files}, format = 'newline_delimited', ${columns('time level user page ms msg', {
    time: 'timestamp',
    user: 'struct(id text, country text)',
    ms: 'int',
  })})`

const BYTES_PER_PATH = {
  args: ['query', '--by', 'path', '--agg', 'sum(bytes)'],
  sql: (files: string) =>
    `select split_part(request, ' ', 2), sum(bytes) from ${log(files)} group by 1 order by 1`,
}

const TIME_PER_USER = {
  args: ['query', '--by', 'user.id', '--agg', 'sum(ms)'],
  sql: (files: string) => `select "user".id, sum(ms) from ${events(files)} group by 1 order by 1`,
}

const sumsPerCity = (names: string) => ({
  args: ['query', '--by', 'city', '--agg', 'sum(price), sum(quantity)'],
  sql: (files: string) => `
    select city, rtrim(rtrim(sum(price)::text, '0'), '.'), sum(quantity)
    from read_csv(${files}, header = true, auto_detect = false, quote = '"', escape = '"',
      ${columns(names, { id: 'bigint', day: 'date', quantity: 'int', price: 'decimal(9,2)' })})
    group by 1 order by 1`,
})

/** As many bytes as `json-sum` reads. `level` is SQL on the columns of `from`, and null for a line that is no record. */
const countByLevel = (kind: DatasetSpec['kind'], level: string, from: (files: string) => string) => ({
  data: { ...EVENTS, kind },
  args: ['query', '--by', 'level'],
  sql: (files: string) => `
    select level, count(*) from (select ${level} as level from ${from(files)})
    where level is not null group by 1 order by 1`,
})

/** The delimiter is in no line. */
const wholeLines = (files: string) =>
  `read_csv(${files}, header = false, auto_detect = false, delim = '|', quote = '', ${columns('line')})`

const job = (name: string) => ['run', projectFile(`bench/jobs/${name}.ts`)]

export const QUESTIONS = {
  'logs-gz': { data: GZIPPED_LOGS, ...BYTES_PER_PATH, program: 'logs' },
  'logs-plain': { data: LOGS, ...BYTES_PER_PATH },
  'logs-top': {
    data: LOGS,
    args: ['query', '--where', 'status >= 400', '--by', 'ip', '--top', '20'],
    sql: (files) =>
      `select ip, count(*) as n from ${log(files)} where status >= 400 group by 1 order by n desc, ip limit 20`,
  },
  'json-sum': { data: EVENTS, ...TIME_PER_USER },
  'json-hours': {
    data: EVENTS,
    args: ['query', '--by', 'bucket(time, "1h")', '--agg', 'count(), count(level == "error"), max(ms)'],
    sql: (files) => `
      select strftime(start, '%Y-%m-%dT%H:00:00.000Z'), n, errors, longest from (
        select date_trunc('hour', time) as start, count(*) as n, count(*) filter (level = 'error') as errors,
          max(ms) as longest
        from ${events(files)} group by 1)
      order by 1`,
  },
  'json-p95': {
    data: EVENTS,
    args: ['query', '--by', 'user.country', '--agg', 'p95(ms), distinct(user.id)'],
    sql: (files) => `
      select "user".country, quantile_disc(ms, 0.95), count(distinct "user".id) from ${events(files)}
      group by 1 order by 1`,
  },
  'json-search': {
    data: EVENTS,
    args: ['query', '--where', 'level == "error" && msg.includes("slow")', '--by', 'page'],
    sql: (files) => `
      select page, count(*) from ${events(files)} where level = 'error' and contains(msg, 'slow')
      group by 1 order by 1`,
  },
  'csv-sum': {
    data: { kind: 'orders', megabytes: 500 },
    ...sumsPerCity('id day customer city quantity price'),
  },
  words: {
    data: REFERENCE_WORKLOADS.wordcount.data,
    args: ['query', '--format', 'lines', '--unnest', 'line.split(" ") as word', '--by', 'word'],
    sql: (files) => `
      select word, count(*) from (
        select unnest(string_split(line, ' ')) as word
        from read_csv(${files}, header = false, auto_detect = false, delim = '\t', quote = '', ${columns('line')}))
      group by 1 order by 1`,
  },
  'job-logs': { data: GZIPPED_LOGS, ...BYTES_PER_PATH, args: job('access-log') },
  'job-json': { data: EVENTS, ...TIME_PER_USER, args: job('ndjson') },
  'small-log': { data: SMALL_LOG, ...BYTES_PER_PATH },
  'json-wide': { data: { kind: 'wideServiceLog', megabytes: 1000 }, ...TIME_PER_USER },
  'logs-custom': {
    data: { kind: 'proxyLog', megabytes: 1000, files: 8 },
    args: [...BYTES_PER_PATH.args, '--log-format', PROXY_FORMAT],
    sql: (files) => `
      select split_part(split_part(request, ' ', 2), '?', 1), sum(bytes)
      from ${spaced(files, 'stamp host ip status seconds agent request bytes upstream id')}
      group by 1 order by 1`,
  },
  'csv-wide': {
    data: { kind: 'wideOrders', megabytes: 500 },
    ...sumsPerCity(
      'id sku price tax currency customer email note day channel quantity weight coupon street postcode city gift state',
    ),
  },
  'app-levels': countByLevel(
    'log4jLog',
    "case when line like '2%' then split_part(line, ' ', 3) end",
    wholeLines,
  ),
  'cri-levels': countByLevel('criLog', "line[position('{' in line):] ->> 'level'", wholeLines),
  'docker-levels': countByLevel(
    'dockerLog',
    "log ->> 'level'",
    (files) => `read_json(${files}, format = 'newline_delimited', ${columns('log stream time')})`,
  ),
} satisfies Record<string, Question>

export type QuestionName = keyof typeof QUESTIONS
