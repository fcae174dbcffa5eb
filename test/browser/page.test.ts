import { execSync } from 'node:child_process'
import { pathToFileURL } from 'node:url'
import { gzipSync } from 'node:zlib'
import { type Browser, chromium } from 'playwright-core'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { pageOf } from '../../dist/lib/report/page/page.js'
import { account, packed, statusOf } from '../report/statuses.js'
import { jobText, sandbox } from '../support/sandbox.js'

const executablePath = process.env.CHROMIUM ?? execSync('command -v chromium || true').toString().trim()
const MARKUP = `"'><img src=x onerror=alert(1)>&amp;`
const PATIENTLY = { timeout: 60_000 }

let browser: Browser

/** Opens a page, and notes all that it asks for and complains of. */
async function open(url, options = {}) {
  const page = await browser.newPage(options)
  onTestFinished(() => page.close())
  const requests = []
  const problems = []
  page.on('request', (request) => requests.push(request.url()))
  page.on('pageerror', (error) => problems.push(error.message))
  page.on('console', (message) => problems.push(message.text()))
  await page.goto(url)
  return { page, requests, problems, textOf: (selector) => page.locator(selector).innerText() }
}

const fileUrl = (path) => pathToFileURL(path).href
const overflowOf = (page) => page.evaluate(() => document.documentElement.scrollWidth - innerWidth)

/** WCAG's ratio, for two colours as `rgb(…)`. */
function contrast(...colours) {
  const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
  const [a, b] = colours.map((colour) => {
    const [red, green, blue] = colour.match(/\d+/g).map((part) => linear(part / 255))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05
  })
  return Math.max(a / b, b / a)
}

describe.skipIf(!executablePath && !process.env.CI)('in Chromium', () => {
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath })
  })
  afterAll(() => browser?.close())

  test("a saved page is one file that shows the whole job, with users' text as text", async () => {
    const map = `map(line, emit, task) {
      if (line.startsWith('bad')) throw new Error(line)
      task.count(line); task.status(line); emit(line, 1)
    }`
    const box = sandbox({
      [`${MARKUP}.js`]: jobText(map),
      [`in/${MARKUP}.log`]: `${MARKUP}\n${MARKUP}\nbad ${MARKUP}\n`,
      'in/b.gz': gzipSync(`${MARKUP}\nother\n`),
    })
    const { status, stderr } = await box.riffle([
      'run',
      `${MARKUP}.js`,
      'in',
      '--skip-bad',
      '1',
      '--report',
      'r.html',
    ])
    expect(status, stderr).toBe(0)

    const url = fileUrl(box.path('r.html'))
    const { page, requests, problems, textOf } = await open(url)
    expect(await page.title()).toBe(`succeeded · ${MARKUP}.js · Riffle`)
    expect(await textOf('h1')).toBe(`${MARKUP}.js`)
    expect(await textOf('#figures')).toMatch(
      /Records read\s+5\b.*Records written\s+4\b.*Peak memory\s+[\d.]+ MiB/s,
    )
    expect(await textOf('#time')).toMatch(/Reading.*Mapping.*Sorting.*Spilling.*Merging.*Reducing/s)
    expect(await textOf('#timeline')).toMatch(/map task.*reduce task.*Worker 1.*Memory.*limit \d/s)
    expect(await textOf('#keys tr')).toMatch(/onerror=alert\(1\)>&amp;.\s+3\s+75%/)
    expect(await textOf('#files')).toMatch(/plain\s+\d+ bytes\s+3\s+1\s+in\/b\.gz\s+gzip\s+\d+ bytes\s+2\s+0/)
    expect(await textOf('#counters')).toContain(`${MARKUP}\n3`)
    expect(await textOf('#errors')).toContain(`Skipped in/${MARKUP}.log:3`)
    expect(await page.locator('.lane i.map').first().getAttribute('title')).toContain(MARKUP)
    expect(await page.locator('img, script').count()).toBe(0)
    expect({ requests, problems }).toEqual({ requests: [url], problems: [] })
  })

  test('long keys and paths can be read in full on a phone', async () => {
    const key = `/api/${'segment/'.repeat(25)}end`
    const path = `in/${'long-name-'.repeat(12)}.log`
    const box = sandbox({
      'job.js': jobText('map: (line, emit) => emit(line, 1)'),
      [path]: `${key}\n${key}\n`,
    })
    expect((await box.riffle(['run', 'job.js', path, '--report', 'r.html'])).status).toBe(0)
    const { page, textOf } = await open(fileUrl(box.path('r.html')), {
      viewport: { width: 390, height: 800 },
    })
    await page.locator('#timeline summary').click()
    expect(await textOf('#keys')).toContain(key)
    expect(await textOf('#timeline details')).toContain(path)
    const cutShort = await page.$$eval(
      'th',
      (all) => all.filter((cell) => cell.scrollWidth > cell.clientWidth).length,
    )
    expect([cutShort, await overflowOf(page)]).toEqual([0, 0])
  })

  test('the time axis fits a phone, however long the job took', async () => {
    const { page } = await open('about:blank', { viewport: { width: 390, height: 800 } })
    const overflows = {}
    for (let ms = 100; ms < 20_000_000; ms = Math.round(ms * 1.15)) {
      await page.setContent(pageOf(statusOf([['map', 0, 0, ms]])))
      if ((await overflowOf(page)) > 0) overflows[ms] = await overflowOf(page)
    }
    expect(overflows).toEqual({})
  })

  test("a failed job's page gives the error", async () => {
    const box = sandbox({ 'job.js': jobText("map() { throw new Error('no such user') }"), 'a.log': 'x\n' })
    expect((await box.riffle(['run', 'job.js', 'a.log', '--report', 'r.html'])).status).toBe(1)
    const { page, textOf } = await open(fileUrl(box.path('r.html')))
    expect(await textOf('#state')).toBe('Failed')
    expect(await textOf('#errors')).toMatch(/The job failed\s+a\.log:1.*no such user/)
    expect(await page.locator('.lane i.failed').count()).toBeGreaterThan(0)
  })

  test('a live page follows its job, and keeps the end after riffle has exited', async () => {
    const box = sandbox({ 'job.js': jobText('map: (line, emit) => emit(line, 1), combine: r.sum') })
    const { child, done } = box.start(['run', 'job.js', '-', '--ui'])
    let stderr = ''
    child.stderr.on('data', (chunk) => {
      stderr += chunk
    })
    await expect.poll(() => stderr, PATIENTLY).toMatch(/Tracking URL: .*\n/)
    const { page, problems, textOf } = await open(/http:\S+/.exec(stderr)[0])
    expect(await textOf('#state')).toBe('Running')
    expect(await page.getByRole('progressbar').count()).toBe(2)
    child.stdin.write('a\nb\n')
    await page.locator('.lane i.running').waitFor(PATIENTLY)
    const earlier = await textOf('#figures')
    await expect.poll(() => textOf('#figures'), PATIENTLY).not.toBe(earlier)

    child.stdin.end('a\n')
    expect(await done).toMatchObject({ status: 0, stdout: 'a\t2\nb\t1\n' })
    await expect.poll(() => textOf('#state'), PATIENTLY).toBe('Succeeded')
    expect(await textOf('#counters')).toMatch(/MAP_INPUT_RECORDS\s+3\b/)
    expect(await page.locator('.offline').isVisible()).toBe(false)
    expect(problems).toEqual([])
  })

  test.each(['light', 'dark'])('10,000 tasks and files stay readable in %s', async (colorScheme) => {
    const attempts = packed(10_000, 40, 8)
    attempts[5000][4] = 'failed'
    const files = attempts.map((_, index) => account(`logs/${'long-name-'.repeat(20)}${index}.log`))
    files[9000].damage = 'It is cut short.'
    const box = sandbox({ 'r.html': pageOf(statusOf(attempts, { files, settings: { workers: 8 } })) })
    const { page, textOf } = await open(fileUrl(box.path('r.html')), { colorScheme })

    const marks = await page.$$eval('.lane i', (all) =>
      all.map((mark) => [Number(mark.dataset.attempts), mark.offsetWidth]),
    )
    expect(marks.reduce((total, [count]) => total + count, 0)).toBe(10_000)
    expect(marks.length).toBeLessThan(2000)
    expect(marks.filter(([, width]) => width < 3)).toEqual([])
    expect(await page.locator('.lane i.failed').count()).toBe(1)
    expect(await textOf('#files > table tbody tr:first-child')).toMatch(/9000\.log\s+It is cut short/)
    expect(await textOf('#files')).toContain('9,000 more files')
    expect(await textOf('#errors')).toMatch(/1 failed attempt, 1 damaged file.*It broke.*It is cut short/s)
    expect(await page.evaluate(() => document.body.scrollHeight)).toBeLessThan(3000)

    const style = (selector, name) =>
      page.$eval(selector, (element, key) => getComputedStyle(element)[key], name)
    const background = await style('body', 'backgroundColor')
    expect(contrast(background, colorScheme === 'dark' ? 'rgb(0, 0, 0)' : 'rgb(255, 255, 255)')).toBeLessThan(
      1.3,
    )
    for (const selector of ['h1', '#diagnosis', '#errors h2'])
      expect(contrast(background, await style(selector, 'color'))).toBeGreaterThan(4.5)

    expect(await overflowOf(page)).toBe(0)
    await page.setViewportSize({ width: 390, height: 800 })
    expect(await overflowOf(page)).toBe(0)
  })
})
