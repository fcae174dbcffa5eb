// The kinds of line that benchmark inputs are made of. Each kind takes a source of random numbers and
// returns a function that gives the next line, so one seed always gives the same bytes.
// After changing what a kind produces, raise FORMAT in datasets.ts so that cached copies are not reused.

const LOWER_CASE = [...'abcdefghijklmnopqrstuvwxyz']
const BASE_62 = [...'0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz']
export const DECEMBER = Date.UTC(2026, 11, 1)
const FOUR_WEEKS_MS = 28 * 86_400_000

/** Seeded random choices, from the Mulberry32 generator. */
export function seededRandom(seed: number) {
  let state = seed >>> 0
  function fraction() {
    state = (state + 0x6d2b79f5) | 0
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state)
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32
  }
  const below = (limit: number) => Math.floor(fraction() * limit)
  const pick = <T>(items: readonly T[]) => items[below(items.length)]
  /** Picks the nth item about 1/n as often as the first, as with words, clients and pages. */
  const zipf = <T>(items: readonly T[]) => items[Math.floor((items.length + 1) ** fraction()) - 1]
  function word(length: number, alphabet = LOWER_CASE) {
    let text = ''
    for (let i = 0; i < length; i++) text += pick(alphabet)
    return text
  }
  function shuffled<T>(items: readonly T[]): T[] {
    const rest = [...items]
    return items.map(() => rest.splice(below(rest.length), 1)[0])
  }
  return { below, pick, zipf, word, shuffled }
}

export type Random = ReturnType<typeof seededRandom>

export const listOf = <T>(length: number, make: (index: number) => T) =>
  Array.from({ length }, (_, index) => make(index))
export const padded = (number: number, width: number, radix = 10) =>
  number.toString(radix).padStart(width, '0')
const codePoints = (first: number, count: number) =>
  listOf(count, (index) => String.fromCodePoint(first + index))

function sentences({ below }: Random, nextWord: () => string) {
  return () => {
    let line = nextWord()
    for (let more = 3 + below(16); more > 0; more--) line += ` ${nextWord()}`
    return line
  }
}

/** Sentences from 200,000 words, of which the rarer are longer and a few are not ASCII. */
function text(random: Random) {
  const words = listOf(200_000, (rank) => {
    const length = 2 + random.below(3 + Math.log2(rank + 2) / 2)
    return random.word(length) + (rank % 997 === 996 ? 'é' : '')
  })
  return sentences(random, () => random.zipf(words))
}

/** Sentences in Cyrillic, Greek, Chinese and emoji: two, three and four bytes a character. */
function worldText(random: Random) {
  const scripts = [
    { alphabet: codePoints(0x430, 32), longest: 9 },
    { alphabet: codePoints(0x3b1, 25), longest: 9 },
    { alphabet: codePoints(0x4e00, 3000), longest: 3 },
    { alphabet: codePoints(0x1f600, 64), longest: 2 },
  ]
  const words = listOf(200_000, () => {
    const { alphabet, longest } = random.pick(scripts)
    return random.word(1 + random.below(longest), alphabet)
  })
  return sentences(random, () => random.zipf(words))
}

/** Sentences in which no word occurs twice. */
function uniqueWords(random: Random) {
  let count = 0
  return sentences(random, () => random.word(16) + padded(count++, 8, 36))
}

/** A web server's log in the combined format: 300,000 clients, 50,000 paths, four weeks in no order. */
function accessLog({ below, pick, zipf, word }: Random, pickClient: (clients: string[]) => string = zipf) {
  const clients = listOf(300_000, () => `10.${below(256)}.${below(256)}.${below(256)}`)
  const extensions = ['', '.html', '.png', '.js']
  const paths = listOf(50_000, () => `/${word(3 + below(5))}/${word(4 + below(12))}${pick(extensions)}`)
  const agents = listOf(200, () => {
    const platform = `X11; Linux x86_64; rv:${90 + below(50)}.0`
    return `Mozilla/5.0 (${platform}) Gecko/20100101 ${word(7)}/${below(140)}.0`
  })
  const statuses = [200, 200, 200, 200, 200, 200, 304, 304, 302, 404, 500]
  const two = listOf(60, (number) => padded(number, 2))
  return () => {
    const time = `${two[1 + below(28)]}/Dec/2026:${two[below(24)]}:${pick(two)}:${pick(two)} +0000`
    const request = `${pickClient(clients)} - - [${time}] "GET ${zipf(paths)} HTTP/1.1"`
    return `${request} ${pick(statuses)} ${below(60_000)} "https://example.com${zipf(paths)}" "${zipf(agents)}"`
  }
}

/** The same log, with half of all requests from one client. */
function skewedAccessLog(random: Random) {
  return accessLog(random, (clients) => (random.below(2) ? clients[0] : random.pick(clients)))
}

/** Lines of a key, a tab and an 88-byte value that starts with the row's number. */
function rows({ word }: Random, keyOf: (row: number) => string) {
  const fillers = [...'ABCDEFGHIJKLMNOP'].map((letter) => letter.repeat(4))
  let row = 0
  return () => `${keyOf(row)}\t${padded(row++, 32, 16)}${word(14, fillers)}`
}

/** Rows of 100 bytes with random ten-character keys, in the manner of TeraSort. */
function randomRows(random: Random) {
  return rows(random, () => random.word(10, BASE_62))
}

/** Rows of 100 bytes that are in key order already. */
function sortedRows(random: Random) {
  return rows(random, (row) => padded(row, 7, 36) + random.word(3, BASE_62))
}

/** Rows whose keys are distinct URLs that hold a time, and agree in their first 60 bytes. */
function urlRows(random: Random) {
  const folder = 'https://archive.example.com/snapshots/catalogue/all/'
  const time = () => new Date(DECEMBER + random.below(FOUR_WEEKS_MS)).toISOString()
  return rows(random, (row) => `${folder}${time()}/${row}`)
}

/** One JSON object a line: what 100,000 users did in a shop. */
function events({ below, pick, zipf, word }: Random) {
  const countries = ['BR', 'DE', 'FR', 'IN', 'JP', 'NG', 'US']
  const users = listOf(100_000, () => ({ id: word(12), country: pick(countries) }))
  const pages = listOf(5000, () => `/${word(3 + below(5))}/${word(4 + below(12))}`)
  const actions = ['view', 'view', 'view', 'search', 'search', 'add', 'buy']
  return () =>
    JSON.stringify({
      time: new Date(DECEMBER + below(FOUR_WEEKS_MS)).toISOString(),
      user: zipf(users),
      action: pick(actions),
      page: zipf(pages),
      ms: below(5000),
    })
}

/** Each of these kinds, by name. */
export const LINE_KINDS = {
  text,
  worldText,
  uniqueWords,
  accessLog,
  skewedAccessLog,
  randomRows,
  sortedRows,
  urlRows,
  events,
}
