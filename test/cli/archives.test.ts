import { readFileSync, statSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { hasArchivers, shell } from '../support/archives.js'
import { upTo } from '../support/read.js'
import { jobText, sandbox } from '../support/sandbox.js'

const rows = (count, name) =>
  upTo(count)
    .map((n) => `${JSON.stringify({ name, n })}\n`)
    .join('')
const FILES = { 'z.log': rows(3, 'z'), 'a.log': rows(20_000, 'a'), 'm.log': rows(2, 'm') }
const ALL = Object.values(FILES).join('')
const COPY = jobText('input: r.lines(), map(line, emit) { emit(line) }, reducers: 0, output: r.toLines()')

describe.skipIf(!hasArchivers).each([
  ['b.tar', 'tar cf b.tar'],
  ['b.tar.gz', 'tar czf b.tar.gz'],
  ['b.zip', 'rm -f b.zip; zip b.zip'],
])('%s', (name, command) => {
  const pack = (box) => shell(box, `${command} z.log a.log m.log`)
  function packed(files = {}) {
    const box = sandbox({ ...FILES, 'copy.ts': COPY, ...files })
    pack(box)
    return box
  }

  test('is a folder to query, cat, sort and a job', async () => {
    const box = packed()
    const query = await box.riffle(['query', name, '--by', '_file', '--agg', 'sum(n)', '--sort', '_file'])
    expect(query.stdout).toBe(`${name}/a.log\t200010000\n${name}/m.log\t3\n${name}/z.log\t6\n`)
    expect(query.stderr).toContain('Read 20,005 records from 3 files')
    expect((await box.riffle(['cat', name])).stdout).toBe(ALL)
    expect((await box.riffle(['sort', name])).stdout).toBe(ALL.split(/^/m).sort().join(''))
    const job = await box.riffle(['run', 'copy.ts', name, '--workers', '2', '--split-size', '40k'])
    expect(job.stdout).toBe(ALL)
    expect(box.litter()).toEqual([])
  })

  test('names the member and line of a bad record', async () => {
    const box = packed({ 'a.log': `${FILES['a.log']}{oops\n` })
    const query = ['query', name, '--agg', 'sum(n)', '--workers', '2', '--split-size', '100k']
    expect((await box.riffle(query)).stderr).toContain(`${name}/a.log:20001: bad record`)
    await box.riffle([...query, '--skip-bad', '1', '--rejects', 'rejects'])
    expect(box.json('rejects')).toMatchObject({ file: `${name}/a.log`, line: 20_001, text: '{oops' })
  })

  test('keeps under --state the members that are the same when it is made again', async () => {
    const box = packed()
    const run = () => box.riffle(['run', 'copy.ts', name, '--state', 'state', '--report', 'report.json'])
    expect((await run()).stdout).toBe(ALL)
    box.write('z.log', rows(50, 'y'))
    pack(box)
    expect((await run()).stdout).toBe(rows(50, 'y') + FILES['a.log'] + FILES['m.log'])
    expect(box.json('report.json').counters.REUSED_INPUT_RECORDS).toBe(20_002)
  })

  test('is refused if it is cut, unless --salvage is given', async () => {
    const box = packed()
    box.write(name, readFileSync(box.path(name)).subarray(0, statSync(box.path(name)).size >> 1))
    const refused = await box.riffle(['query', name, '--agg', 'count()'])
    expect(refused).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(/cut short.*--salvage/),
    })
    for (const state of [[], ['--state', 'state'], ['--state', 'state']]) {
      const { stdout, stderr } = await box.riffle(['run', 'copy.ts', name, '--salvage', ...state])
      expect(stdout.length).toBeGreaterThan(ALL.length / 3)
      expect(stdout).toBe(ALL.slice(0, stdout.length))
      expect(stderr).toMatch(/a\.log: .*cut short.*Salvaged/)
    }
  })

  test('reports damage in a member that --where would skip', async () => {
    const box = packed()
    box.write(name, readFileSync(box.path(name)).subarray(0, statSync(box.path(name)).size >> 1))
    const where = ['--where', '!_file.endsWith("a.log")']
    const { stdout, stderr } = await box.riffle(['query', name, '--agg', 'count()', '--salvage', ...where])
    expect(stdout).toBe('3\n')
    expect(stderr).toContain('cut short')
  })

  test('is one file to Streaming, as it is to Hadoop', async () => {
    const box = packed()
    const args = ['-input', name, '-output', 'out', '-mapper', 'wc -l', '-numReduceTasks', '0']
    await box.riffle(['streaming', ...args, '--report', 'report.json'])
    expect(box.json('report.json').files.map(({ file }) => file)).toEqual([expect.stringMatching(`${name}$`)])
  })
})
