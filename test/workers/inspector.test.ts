import { spawn } from 'node:child_process'
import { on, once } from 'node:events'
import { SourceMap } from 'node:module'
import { createServer } from 'node:net'
import { setTimeout as delay } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { withoutInspector } from '../../dist/lib/workers/inspector.js'
import { attach } from '../support/inspector-client.js'
import { ROOT, sandbox } from '../support/sandbox.js'

const JOB = `import type { Emit } from 'riffle-mr'
interface Unused { lines: 'that the compiler drops' }

export default {
  map(line: string, emit: Emit<string, number>) {
    const length: number = line.length
    emit(line, length)
  },
  reduce(key: string, values: Iterable<number>, emit: Emit<string, number>) {
    debugger
    emit(key, Math.max(...values))
  },
}
`

/** The address of the process's debugger with this number, counted from 0. */
async function addressFrom(child, number = 0) {
  let text = ''
  for await (const [chunk] of on(child.stderr, 'data', { close: ['end'] })) {
    text += chunk
    const address = text.match(/ws:\S+(?=\s)/g)?.[number]
    if (address) return address
  }
  throw new Error(text)
}

async function attachAndStart(address) {
  const client = await attach(address)
  await client.send('Debugger.enable')
  await client.send('Runtime.runIfWaitingForDebugger')
  return { client, first: await client.nextPause() }
}

async function takenPort() {
  const server = createServer().listen(0, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  return server.address().port
}

const evaluate = async (client, { callFrameId }, expression) =>
  (await client.send('Debugger.evaluateOnCallFrame', { callFrameId, expression })).result.value

test("--inspect-brk stops at a line of the job's TypeScript, for as long as it takes", async () => {
  const box = sandbox({ 'job.ts': JOB, in: 'abc\n' })
  const flags = '--inspect-brk=0 --task-timeout 200ms --workers 2 --memory 256m --report report.json'.split(
    ' ',
  )
  const { child, done } = box.start(['run', ...flags, 'job.ts', 'in'])
  const address = await addressFrom(child)
  expect(address).toMatch(/^ws:\/\/127\.0\.0\.1:/)
  const { client, first } = await attachAndStart(address)

  // As an editor does: from the file's path and line, through the source map, to a line of the script.
  const { scriptId, sourceMapURL, endLine } = client.scripts.find(
    (one) => one.scriptId === first.location.scriptId,
  )
  const payload = JSON.parse(Buffer.from(sourceMapURL.split(',')[1], 'base64').toString())
  expect(payload.sourcesContent).toContain(JOB)
  const map = new SourceMap(payload)
  const lineNumber = [...Array(endLine).keys()].find((line) => {
    const { originalSource, originalLine } = map.findEntry(line, 999)
    return (
      payload.sourceRoot + originalSource === pathToFileURL(box.path('job.ts')).href && originalLine === 6
    )
  })
  await client.send('Debugger.setBreakpoint', { location: { scriptId, lineNumber } })
  await client.send('Debugger.resume')
  const inMap = await client.nextPause()
  expect([inMap.functionName, await evaluate(client, inMap, 'line + length')]).toEqual(['map', 'abc3'])

  await evaluate(client, inMap, 'void (globalThis.kept = Buffer.alloc(300 << 20, 1))')
  await delay(600)
  await client.send('Debugger.resume')
  expect(await evaluate(client, await client.nextPause(), 'key')).toBe('abc')
  void client.send('Debugger.resume')
  expect(await done).toMatchObject({ status: 0, stdout: 'abc\t3\n' })
  expect(box.json('report.json').settings).toMatchObject({ workers: 1, taskTimeoutMs: 0 })
})

test('takes a free port if its own is taken, and can be interrupted while it is stopped', async () => {
  const box = sandbox({ 'job.ts': JOB, in: 'abc\n' })
  const port = await takenPort()
  const { child, done } = box.start(['run', '--inspect-brk', 'job.ts', 'in', '--inspect-port', `${port}`])
  await attachAndStart(await addressFrom(child))
  child.kill('SIGINT')
  expect(await done).toMatchObject({ status: 130, stderr: expect.stringContaining(`${port} failed`) })
  expect(box.litter()).toEqual([])
})

test('--inspect in NODE_OPTIONS is for the command alone', async () => {
  const box = sandbox({ 'job.ts': JOB, in: 'abc\n' })
  const env = { NODE_OPTIONS: '--inspect=127.0.0.1:0' }
  const { stdout, stderr } = await box.riffle(['run', 'job.ts', 'in'], { env })
  expect([stdout, stderr.match(/Debugger listening|failed/g)]).toEqual(['abc\t3\n', ['Debugger listening']])
})

test('a program under --inspect can debug its Job', async () => {
  const program = `import { Job } from '${pathToFileURL(ROOT)}/dist/lib/index.js'
    await new Job('./job.ts', { input: 'in', output: 'out', inspectBrk: true, inspectPort: process.debugPort }).waitForCompletion()`
  const box = sandbox({ 'job.ts': JOB, in: 'abc\n', 'program.mjs': program })
  const child = spawn(process.execPath, ['--inspect=127.0.0.1:0', 'program.mjs'], { cwd: box.folder })
  onTestFinished(() => void child.kill())
  const { client } = await attachAndStart(await addressFrom(child, 1))
  await client.send('Debugger.resume')
  expect((await client.nextPause()).functionName).toBe('reduce')
  void client.send('Debugger.resume')
  expect(await once(child, 'close')).toEqual([0, null])
  expect(box.parts('out')).toEqual(['abc\t3\n'])
})

test.each([
  ['--inspect', ''],
  ['--inspect-brk=9230 --no-warnings', '--no-warnings'],
  ['"--inspect-wait" --inspect_brk --inspect-port 9230 --inspect-port=1', ''],
  ['--require ./a--inspect --inspect-publish-uid=http', '--require ./a--inspect --inspect-publish-uid=http'],
])('the workers get %s as "%s"', (given, passed) => {
  expect(withoutInspector(given).trim()).toBe(passed)
})
