// The programs as SQL for DuckDB. usage: node duckdb.js PROGRAM|SQL INPUT OUTPUT SCRATCH CORES MEMORY_BYTES
import { mkdirSync } from 'node:fs'
import type { ProgramName } from '../workloads.js'
import { connect, literal } from './duckdb-api.js'

const [program, input, output, scratch, cores, memoryBytes] = process.argv.slice(2)

const files = literal(`${input}/*`)
const csv = (delimiter: string, quote: string, columns: string) =>
  `read_csv(${files}, header = false, auto_detect = false, delim = '${delimiter}', quote = '${quote}',
     columns = {${columns}})`

const lines = csv('\t', '', "line: 'text'")
const rows = csv('\t', '', "key: 'text', value: 'text'")
const log = csv(
  ' ',
  '"',
  `client: 'text', identity: 'text', login: 'text', stamp: 'text', utc_offset: 'text',
   request: 'text', status: 'int', bytes: 'bigint', referrer: 'text', agent: 'text'`,
)
const events = `read_json(${files}, format = 'newline_delimited',
  columns = {time: 'text', "user": 'struct(id text)', action: 'text', ms: 'int'})`

const queries: Record<string, string> = {
  wordcount: `
    select word, count(*) from (select unnest(string_split(line, ' ')) as word from ${lines})
    group by word order by word`,
  logs: `select split_part(request, ' ', 2) as path, sum(bytes) from ${log} group by path order by path`,
  sessions: `
    with visits as (select client, epoch(strptime(stamp, '[%d/%b/%Y:%H:%M:%S'))::bigint as t from ${log}),
         gaps as (select client, t - lag(t) over (partition by client order by t) as gap from visits)
    select client, count(*) filter (gap is null or gap > 1800) from gaps group by client order by client`,
  sort: `select * from ${rows} order by key`,
  activity: `
    select "user".id as id, count(*), count(*) filter (action = 'buy'), sum(ms), max(time) from ${events}
    group by id order by id`,
} satisfies Record<ProgramName, string>

const connection = await connect({
  threads: cores,
  memory_limit: `${memoryBytes}B`,
  temp_directory: scratch,
  preserve_insertion_order: String(program === 'sort'),
})
mkdirSync(output)
await connection.run(`
  copy (${queries[program] ?? program}) to ${literal(`${output}/part-0`)}
  (format csv, delimiter '\t', header false, quote '')`)
