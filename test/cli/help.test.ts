import { expect, test } from 'vitest'
import { sandbox } from '../support/sandbox.js'

test.each(['', 'run', 'query', 'sort', 'cat', 'streaming', 'check'])(
  'riffle %s --help opens with examples',
  async (name) => {
    const { status, stdout } = await sandbox().riffle([name, '--help'].filter(Boolean))
    expect(status).toBe(0)
    expect(stdout).toMatch(new RegExp(`^Examples:\\n {2}riffle ${name}`))
  },
)

test.each([
  ['srot', /unknown command 'srot'.*Did you mean sort\?/s],
  ['run --wrokers 2', /unknown option '--wrokers'.*Did you mean --workers\?/s],
  ['sort -h', /unknown option '-h'/],
])('riffle %s is refused', async (args, message) => {
  const { status, stdout, stderr } = await sandbox().riffle(args.split(' '))
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' })
  expect(stderr).toMatch(message)
})

test("riffle query --help has the query's options first, the engine's briefly, and none for job code", async () => {
  const box = sandbox({ in: '{"a":1}\n' })
  const { stdout } = await box.riffle(['query', '--help'])
  expect(stdout).toMatch(/\n {2}--where .*pattern\(.*\n {2}--format .*\n {2}--skip-bad .* --spill-codec --/s)
  expect(stdout).not.toMatch(/--param|--files|--archives|task\./)
  const accepted = await box.riffle('query in --select a --param a=b --files in --max-attempts 1'.split(' '))
  expect(accepted.stdout).toBe('1\n')
  expect((await box.riffle(['query', '--wrokers'])).stderr).toContain('Did you mean --workers?')
})
