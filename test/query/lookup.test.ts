import { renameSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { create as createTar } from 'tar'
import { describe, expect, test } from 'vitest'
import { queryKit } from '../../dist/lib/query/runtime/kit.js'
import { KeyedRows, NO_ROW } from '../../dist/lib/query/runtime/lookup/keyed-rows.js'
import { sandbox } from '../support/sandbox.js'
import { linesOf, ndjson, planIn, runPlan, tsv } from './in-process.js'
import { queryAbout, questionOf } from './random-queries.js'
import { FORMATS, tableIn } from './random-tables.js'
import { referenceAnswer } from './reference.js'

const FILES = {
  in: ndjson([{ ip: 'a', id: 7, ips: ['b', 'a'] }, { ip: 'b', id: '8' }, { ip: 'c' }, { ip: '' }]),
  'teams.csv': 'Address,Team Name,Active\na,red,true\nb,blue,false\n,nobody,true\n,none,true\n',
}
const TEAMS = 'teams.csv as team on ip == team.address'

/** Each lookup's path is in the sandbox. */
async function askIn(box, { lookup, ...question }, settings = {}) {
  const lookups = [lookup].flat().map((text) => `${box.folder}/${text}`)
  return runPlan(box, await planIn(box, { ...question, lookup: lookups }), settings)
}

const ask = async (files, question) => (await askIn(sandbox({ ...FILES, ...files }), question)).text
const numbered = (count, row) => linesOf(Array.from({ length: count }, (_, at) => row(at)))

describe('a left join', () => {
  test.each([
    [{ by: 'team.team_name' }, '\t2\nblue\t1\nred\t1\n'],
    [{ lookup: 'teams.csv AS team ON (team["Address"] === ip)', select: 'team.teamname' }, 'red\nblue\n\n\n'],
    [{ where: 'team == null', select: 'ip' }, 'c\n\n'],
    [{ where: 'team.active', select: 'team' }, '{"Address":"a","Team Name":"red","Active":"true"}\n'],
    [
      {
        lookup: 'teams.csv as team on "re" + ip.replace("a", "d") == team.team_name.trim()',
        select: 'team.address',
      },
      'a\n\n\n\n',
    ],
    [
      { lookup: 'teams.csv as team on one == team.address', unnest: 'ips as one', select: 'team.team_name' },
      'blue\nred\n',
    ],
    [{ unnest: 'team.team_name.split("e") as part', select: 'ip, part' }, 'a\tr\na\td\nb\tblu\nb\t\n'],
  ])('%j', async (question, expected) => {
    expect(await ask({}, { lookup: TEAMS, ...question })).toBe(expected)
  })

  test("a lookup may use another's fields, in either order", async () => {
    const files = { 'leads.json': '[{"team": "red", "lead": {"name": "Ann"}}]' }
    const lookup = [TEAMS, 'leads.json as l on l.team == team.team_name']
    for (const order of [lookup, lookup.toReversed()])
      expect(await ask(files, { lookup: order, select: 'l.lead.name' })).toBe('Ann\n\n\n\n')
  })

  test.each([
    ['t.ndjson.gz', { 't.ndjson.gz': gzipSync('{"k":"a","v":1}\n{"k":"b","v":2}\n') }],
    ['t.log', { 't.log': 'k=a v=1\nk=b v=2\n' }],
    ['t', { 't/1.tsv': 'k\tv\na\t1\n', 't/2.tsv': 'V\tK\n2\tb\n' }],
    ['t/*/*.csv', { 't/v=1/1.csv': 'k,x\na,0\n', 't/v=2/2.csv': 'k,x\nb,0\n', 't/v=3/3.txt': 'k,x\nc,0\n' }],
    ["t.txt --separator ' ' --columns=k,v", { 't.txt': 'a 1\nb 2\n' }],
    ['t.txt --regex (?<v>\\d):(?<k>.)', { 't.txt': '1:a\n2:b\n' }],
  ])('reads %s', async (path, files) => {
    expect(await ask(files, { lookup: `${path} as t on ip == t.k`, select: 't.v' })).toBe('1\n2\n\n\n')
  })

  test('a table of JSON keeps its types beside an input of text', async () => {
    const files = { in: 'id,x\n1,a\n', t: '{"k":1,"on":false,"word":"false"}\n' }
    const question = {
      lookup: 't as t on id == t.k',
      where: 't.word && t.word != 5',
      by: 't.on',
      to: 'ndjson',
    }
    expect(await ask(files, question)).toBe('{"t.on":false,"count()":1}\n')
  })

  test("a number that could be read in two ways asks for the table's own --decimal", async () => {
    const sum = (options) =>
      ask({ 't.csv': 'k;n\na;1.234\n' }, { lookup: `t.csv ${options} as t on ip == t.k`, agg: 'sum(t.n)' })
    await expect(sum('')).rejects.toThrow("within --lookup, after the table's path")
    expect(await sum('--decimal ,')).toBe('1234\n')
  })

  test('a list of lines is a table, and so is an empty file', async () => {
    const question = { lookup: 'blocked --format lines as b on ip == b.line', where: 'b', select: 'ip' }
    expect(await ask({ blocked: 'c\na\n' }, question)).toBe('a\nc\n')
    expect(await ask({ blocked: '' }, question)).toBe('')
  })

  test("each of the table's files has its own notation, whatever the input's options say", async () => {
    const files = {
      't/de.csv': 'k;Unit Price;Day\na;1.234,5;01/02/2024\nx;2,5;31/01/2024\n',
      't/us.csv': 'k,unit_price,day\nb,1.234,01/02/2024\ny,2.5,01/31/2024\n',
    }
    const question = { lookup: 't as t on ip == t.k', where: 't', select: 't.unit_price * 2, date(t.day)' }
    expect(await ask(files, { ...question, flags: { '--date-order': 'mdy' } })).toBe(
      '2469\t2024-02-01T00:00:00.000Z\n2.468\t2024-01-02T00:00:00.000Z\n',
    )
  })
})

describe('keys match as == does', () => {
  test.each([
    ['k == t.k', [7, '7', '07', 7.5, 8], ['7', '7.50'], '0,0,,1,'],
    ['k == t.k', ['7', '007', '7.0'], ['007', '7'], '1,0,'],
    ['k == t.k', ['007', 'x', true, 'FALSE'], [7, true, false], '0,,1,2'],
    ['k == t.k', ['9007199254740993', 9007199254740992], ['9007199254740992', '9007199254740993'], '1,0'],
    ['number(k) == t.k', ['07', '1.50'], ['7', 'x', '1.5'], '0,2'],
    [
      'date(k) == t.k',
      ['2024-03-01T01:00:00+01:00', 1709251201],
      ['2024-03-01', '2024-03-01 00:00:01'],
      '0,1',
    ],
  ])('%s, of %j and %j', async (on, records, keys, expected) => {
    const files = { in: ndjson(records.map((k) => ({ k }))), t: ndjson(keys.map((k, at) => ({ k, at }))) }
    expect(await ask(files, { lookup: `t as t on ${on}`, select: 't.at' })).toBe(linesOf(expected.split(',')))
  })

  test('the index finds just what a search of every row does', () => {
    const { equals } = queryKit()
    const key = fc.oneof(
      fc.constantFrom(
        true,
        false,
        'TRUE',
        'false',
        -0,
        '-0',
        ' 1',
        '1e0',
        1e21,
        '1e21',
        10n ** 21n,
        'é',
        'x'.repeat(2e6),
      ),
      fc
        .integer({ min: -3, max: 3 })
        .chain((n) => fc.constantFrom(n, `${n}`, `${n}.0`, n / 2, 2n ** 60n + BigInt(n))),
    )
    const property = fc.property(fc.array(key), key, (keys, wanted) => {
      const rows = new KeyedRows(equals)
      for (const [at, one] of keys.entries()) rows.add([one, at])
      const row = rows.find(wanted)
      expect(row !== NO_ROW).toBe(keys.some((one) => equals(one, wanted)))
      if (row !== NO_ROW) expect(equals(keys[rows.valueAt(row, 1)], wanted)).toBe(true)
    })
    fc.assert(property, { seed: 1, numRuns: 300 })
  })
})

test.each(FORMATS)('random queries on a table of %s equal the reference', async (format) => {
  const box = sandbox()
  const lineOf = { ndjson: (ref) => `{"ref":"${ref}"}`, logfmt: (ref) => `ref=${ref}` }[format] ?? String
  const property = fc.asyncProperty(tableIn(format), queryAbout(format), async (table, query) => {
    const refs = [...table.records, ...table.records.slice(0, 2), { id: -1 }].map(({ id }) => id).reverse()
    box.write('in', (format === 'csv' ? 'ref\n' : '') + linesOf(refs.map((ref) => lineOf(ref))))
    box.write('t', table.text)
    const asked = JSON.stringify(questionOf(query)).replace(/(?<![\\\w%])(?:[dknmts]|id|tags)\b/g, 'row.$&')
    const question = { ...JSON.parse(asked), format, lookup: `t --format ${format} as row on ref == row.id` }
    const lookup = { rows: table.records, on: 'ref', key: 'id' }
    const { rows } = referenceAnswer(
      { ...query, lookup },
      { ...table, records: refs.map((ref) => ({ ref })) },
    )
    const { text } = await askIn(box, question, { skipBad: 1e6 }).catch((error) => {
      fc.pre(!error.message.includes('No record has a field'))
      throw error
    })
    const escaped = (cell) => cell.replaceAll('\\', '\\\\').replaceAll('\t', '\\t').replaceAll('\n', '\\n')
    expect(text, asked).toBe(tsv(rows.map((row) => row.map(escaped))))
  })
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 40) })
})

test.each([
  ['teams.csv', {}, /takes a table, its name and what to match/],
  ['teams.csv as t on ip = t.address', {}, /two values with == between them/],
  ['teams.csv as t on ip == address', {}, /written as t\.FIELD/],
  ['teams.csv as t on ip == t.address && id == t.id', {}, /one key\. To match two fields/],
  ['teams.csv as t on ip == t.address + id', {}, /only the fields of t, but it has id too/],
  [
    'teams.csv as id on ip == id.address',
    {},
    /the records have their own id\. Call the table something else/,
  ],
  ['teams.csv as ip on ip == ip.address', {}, /both sides of == use ip/],
  ['teams.csv as r on ip == r.address', {}, /r has a meaning in every query/],
  ['teams.csv --top 1 as t on ip == t.address', {}, /but not --top/],
  [[TEAMS, TEAMS], {}, /two tables are called team/],
  [
    ['teams.csv as a on b.address == a.address', 'teams.csv as b on a.address == b.address'],
    {},
    /depends on a itself/,
  ],
  [
    'teams.csv as t on ip == t.adress',
    {},
    /--lookup t: No record has a field "adress".*Address, Team Name, Active/,
  ],
  ['t --format syslog as t on ip == t.hots', { t: '' }, /--lookup t: No record has a field "hots".*host/],
  ['teams.csv as t on pi == t.address', {}, /^No record has a field "pi"/],
  [
    't as t on ip == t.k',
    { 't/1.csv': 'k,v\nz,1\n', 't/2.csv': 'k,v\n"x\ny",1\nz,1\n' },
    /2\.csv:4: a second row has the key 'z'\. The first is at .*1\.csv:2\./,
  ],
  ['t as t on id == t.k', { t: '{"k":7}\n{"k":"7"}\n' }, /t:2: a second row/],
  [
    't.csv as t on id == t.k',
    { 't.csv': 'k,v\n7,1\n007,2\n' },
    /in:1: .* equals two of its keys, '007' and '7'/,
  ],
  [
    't as t on ip == t.k',
    { t: '{"k":"a"}\n{"k":["b"]}\n' },
    /t:2: its key is \[ 'b' \], which can equal nothing/,
  ],
  ['t as t on ip == t.k', { t: '{"k":"a"}\n{"k":"b"}\n{"k"\n' }, /t:3: bad record.*mend or remove/s],
  [
    't.csv as t on ip == t.k',
    { 't.csv': 'k,v\n1,a\n-,b\n' },
    /never match\. ip is text, such as 'a', but t\.k is a number/,
  ],
  [
    'teams.csv as t on number(id) == t.address',
    {},
    /never match\. number\(id\) is a number, such as 7, but t\.address is text/,
  ],
  ['teams.csv as t on ips == t.address', {}, /never match.*--unnest 'ips as item'/],
  ['t.txt as t on ip == t.k', { 't.txt': '1,2\n3,4\n' }, /A table's own options follow its path/],
])('refuses %s', async (lookup, files, expected) => {
  const [, name = 't'] = /as (\w+)/.exec(String(lookup)) ?? []
  await expect(ask(files, { lookup, agg: `count(${name})` })).rejects.toThrow(expected)
})

describe('the command', () => {
  test('keys are refused for their kinds only after all of both sides are searched', async () => {
    const guests = numbered(200_000, (at) => `{"user":"guest","page":"/${'a'.repeat(60)}/${at}"}`)
    const box = sandbox({
      guests,
      late: `${guests}{"user":7}\n`,
      'ids.csv': 'id,name\n7,Ann\n',
      'mixed.csv': `id,name\n${numbered(5000, (at) => `${at},x`)}guest,Guest\n`,
    })
    const query = (input, table) =>
      box.riffle(['query', input, '--lookup', `${table} as u on user == u.id`, '--by', 'u.name'])
    expect(await query('late', 'ids.csv')).toMatchObject({ stdout: '\t200000\nAnn\t1\n' })
    expect(await query('guests', 'mixed.csv')).toMatchObject({ stdout: 'Guest\t200000\n' })
    expect(await query('guests', 'ids.csv')).toMatchObject({
      stdout: '',
      stderr: expect.stringContaining('never match'),
    })
  })

  test('--state sees a changed table, in the query and in the job that --explain prints', async () => {
    const box = sandbox({ in: FILES.in, 'a,b#c/1.csv': 'k,v\na,1\n' })
    const query = ['query', 'in', '--lookup', 'a,b#c/*.csv as t on ip == t.k', '--agg', 'sum(t.v)']
    box.write('job.js', (await box.riffle([...query, '--explain'])).stdout)
    async function expectBoth(stdout, mapped) {
      for (const command of [query, ['run', 'job.js', 'in']]) {
        const result = await box.riffle([...command, '--state', `.${command[0]}`])
        expect(result).toMatchObject({ stdout, stderr: expect.stringContaining(`${mapped} mapped`) })
      }
    }
    await expectBoth('1\n', 4)
    await expectBoth('1\n', 0)
    box.write('a,b#c/1.csv', 'k,v\na,2\n')
    await expectBoth('2\n', 4)
    box.write('a,b#c/2.csv', 'k,v\nb,5\n')
    await expectBoth('7\n', 4)
    renameSync(box.path('a,b#c'), box.path('moved'))
    expect(await box.riffle(['run', 'job.js', 'in', '--files', 'moved#t'])).toMatchObject({ stdout: '7\n' })
  })

  test('the input may be a pipe, and the table a part of an archive', async () => {
    const box = sandbox({ 'd/teams.csv': FILES['teams.csv'], 'd/other.txt': 'no table\n' })
    await createTar({ file: box.path('t.tgz'), cwd: box.folder, gzip: true }, ['d'])
    const lookup = TEAMS.replace('teams.csv', 't.tgz/d/*.csv')
    const { stdout } = await box.riffle(['query', '--lookup', lookup, '--by', 'team._file'], {
      input: FILES.in,
    })
    expect(stdout).toBe('\t2\nt.tgz/d/teams.csv\t2\n')
    const piped = await box.riffle(['query', 'd/teams.csv', '--lookup', '- as t on address == t.k'])
    expect(piped.stderr).toContain('cannot be a pipe. Save it to a file.')
  })

  test('a slow pipe is not judged by its first keys', async () => {
    const box = sandbox({ 'ids.csv': 'id,name\n7,Ann\n' })
    const { child, done } = box.start([
      'query',
      '--lookup',
      'ids.csv as u on user == u.id',
      '--select',
      'u.name',
    ])
    child.stdin.write('{"user":"guest"}\n'.repeat(5))
    child.stdout.once('data', () => child.stdin.end('{"user":7}\n'))
    expect((await done).stdout).toBe('\n\n\n\n\nAnn\n')
  })

  test('a table that is too large is refused, but only by the columns that are used', async () => {
    const box = sandbox({ in: '{"id":5}\n' })
    const megabyte = gzipSync(`${'x'.repeat(1 << 20)}\n`)
    const rows = Array.from({ length: 90 }, (_, at) => [gzipSync(`${at},n${at},`), megabyte])
    box.write('t.csv.gz', Buffer.concat([gzipSync('id,name,notes\n'), ...rows.flat()]))
    const query = (column) =>
      box.riffle([
        'query',
        'in',
        '--lookup',
        't.csv.gz as t on id == t.id',
        '--by',
        column,
        '--memory',
        '256m',
      ])
    expect((await query('t.name')).stdout).toBe('n5\t1\n')
    expect((await query('t.notes')).stderr).toMatch(
      /t\.csv\.gz:\d+: the table is too large for memory.*Raise --memory/,
    )
  })
})
