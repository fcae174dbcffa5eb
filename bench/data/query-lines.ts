// The kinds of line that only the query suite reads. They follow the rules of lines.ts.
import { DECEMBER, listOf, padded, type Random } from './lines.js'

const MESSAGES = [
  'request served',
  'cache miss',
  'slow query on orders',
  'no route for "/old"',
  'délai dépassé',
]

const pagesOf = ({ below, word }: Random, count: number) =>
  listOf(count, () => `/${word(3 + below(5))}/${word(4 + below(12))}`)

/** An amount with two decimal places. */
const price = ({ below }: Random) => `${below(500)}.${padded(below(100), 2)}`

/** What a service logged of 100,000 users, in order of time. */
function serviceEvents(random: Random) {
  const { below, pick, zipf, word } = random
  const users = listOf(100_000, () => ({ id: word(12), country: pick(['BR', 'DE', 'IN', 'JP', 'US']) }))
  const pages = pagesOf(random, 5000)
  let now = DECEMBER
  return () => {
    now += below(800)
    return {
      time: new Date(now).toISOString(),
      level: below(50) ? 'info' : 'error',
      user: zipf(users),
      page: zipf(pages),
      ms: below(5000),
      ratio: below(1000) / 1000,
      cached: below(2) === 1,
      tags: below(4) ? [] : ['beta', word(2)],
      msg: zipf(MESSAGES),
    }
  }
}

/** Nine keys a line, with nesting, arrays, fractions, escapes and some text that is not ASCII. */
function serviceLog(random: Random) {
  const nextEvent = serviceEvents(random)
  return () => JSON.stringify(nextEvent())
}

/** The same with up to 21 keys, in another order on each line. */
function wideServiceLog(random: Random) {
  const { below, pick, word, shuffled } = random
  const nextEvent = serviceEvents(random)
  const hex = [...'0123456789abcdef']
  const hosts = listOf(400, () => `${word(6)}-${below(90)}.internal`)
  return () => {
    const event = {
      ...nextEvent(),
      trace: word(32, hex),
      span: word(16, hex),
      parent: below(3) ? word(16, hex) : null,
      host: pick(hosts),
      pid: below(65_536),
      version: `2.${below(20)}.${below(10)}`,
      region: pick(['eu-west', 'us-east', 'ap-south']),
      http: { method: pick(['GET', 'POST']), status: pick([200, 200, 404]), sizes: [below(900), below(9e4)] },
      geo: { lat: (below(18_000) - 9000) / 100, lon: (below(36_000) - 18_000) / 100 },
      retries: below(5) ? undefined : 1 + below(3),
      sampled: below(10) === 0,
      error: below(20) ? undefined : `Error: ${word(9)}\n\tat C:\\app\\${word(6)}.js`,
    }
    return JSON.stringify(Object.fromEntries(shuffled(Object.entries(event))))
  }
}

/** A runtime's time, which has nanoseconds. */
const withNanoseconds = ({ below }: Random, time: string) => `${time.slice(0, -1)}${padded(below(1e6), 6)}Z`

/** What that service wrote in a container. Errors go to stderr. */
function containerLines(random: Random) {
  const nextEvent = serviceEvents(random)
  return () => {
    const event = nextEvent()
    const stream = event.level === 'error' ? 'stderr' : 'stdout'
    return { time: withNanoseconds(random, event.time), stream, message: JSON.stringify(event) }
  }
}

function criLog(random: Random) {
  const nextLine = containerLines(random)
  return () => {
    const { time, stream, message } = nextLine()
    return `${time} ${stream} F ${message}`
  }
}

function dockerLog(random: Random) {
  const nextLine = containerLines(random)
  return () => {
    const { time, stream, message } = nextLine()
    return JSON.stringify({ log: `${message}\n`, stream, time })
  }
}

/** As log4j writes them. One record in 50 is an error, with a stack trace of 4 to 19 lines. */
function log4jLog(random: Random) {
  const { below, pick, zipf, word } = random
  const classes = listOf(
    300,
    () => `org.example.${word(3 + below(6))}.${word(1).toUpperCase()}${word(5 + below(12))}`,
  )
  const pages = pagesOf(random, 5000)
  const frame = () => `\tat ${zipf(classes)}.${word(6)}(Source.java:${1 + below(900)})`
  const trace: string[] = []
  let now = DECEMBER
  return () => {
    if (trace.length > 0) return trace.pop() as string
    now += below(800)
    const time = new Date(now).toISOString().slice(0, -1).replace('T', ' ').replace('.', ',')
    const level = below(50) ? pick(['INFO', 'INFO', 'INFO', 'INFO', 'DEBUG', 'DEBUG', 'WARN']) : 'ERROR'
    if (level === 'ERROR')
      trace.push(...listOf(3 + below(16), frame), `java.io.IOException: ${zipf(MESSAGES)}`)
    const message = `${zipf(MESSAGES)}: ${zipf(pages)} took ${below(5000)} ms`
    return `${time} ${level.padEnd(5)} [pool-1-thread-${1 + below(16)}] ${zipf(classes)} - ${message}`
  }
}

/** The nginx `log_format` of `proxyLog`. */
export const PROXY_FORMAT =
  '$time_iso8601 $host $remote_addr $status $request_time "$http_user_agent" "$request" $body_bytes_sent ' +
  'upstream=$upstream_addr id=$request_id'

function proxyLog(random: Random) {
  const { below, pick, zipf, word } = random
  const hosts = listOf(30, () => `${word(6)}.example.com`)
  const paths = pagesOf(random, 50_000)
  const agents = listOf(
    200,
    () => `Mozilla/5.0 (Macintosh; Intel Mac OS X 14_${below(7)}) ${word(7)}/${below(140)}.0`,
  )
  const hex = [...'0123456789abcdef']
  let now = DECEMBER
  return () => {
    now += below(800)
    return [
      `${new Date(now).toISOString().slice(0, 19)}+00:00`,
      zipf(hosts),
      `10.${below(256)}.${below(256)}.${below(256)}`,
      pick([200, 200, 200, 304, 404, 502]),
      `${below(3)}.${padded(below(1000), 3)}`,
      `"${zipf(agents)}"`,
      `"GET ${zipf(paths)}${below(4) ? '' : `?page=${below(50)}`} HTTP/2.0"`,
      below(60_000),
      `upstream=10.0.0.${below(20)}:8080`,
      `id=${word(32, hex)}`,
    ].join(' ')
  }
}

/** A header, and then rows whose cells are made by `columns`. It must be kept in one file. */
function table(columns: Record<string, (row: number) => string | number>) {
  const cells = Object.values(columns)
  let row = -1
  return () => (++row === 0 ? Object.keys(columns) : cells.map((cell) => cell(row))).join(',')
}

/** A tenth of the 2,000 cities need quotes. */
function orderColumns(random: Random) {
  const { below, zipf, word } = random
  const customers = listOf(200_000, () => word(10))
  const cities = listOf(2000, (rank) => (rank % 10 ? word(8) : `"${word(6)}, ${word(2)}"`))
  return {
    id: (row: number) => row,
    day: () => `2026-12-${padded(1 + below(28), 2)}`,
    customer: () => zipf(customers),
    city: () => zipf(cities),
    quantity: () => 1 + below(9),
    price: () => price(random),
  }
}

const orders = (random: Random) => table(orderColumns(random))

/** The same columns in another order, among twelve more. */
function wideOrders(random: Random) {
  const { below, pick, word } = random
  const { id, day, customer, city, quantity, price: amount } = orderColumns(random)
  const notes = ['', '', '', 'leave at the door', '"ring twice, then ""wait"""', 'côté cour']
  return table({
    id,
    sku: () => `${word(3).toUpperCase()}-${below(100_000)}`,
    price: amount,
    tax: () => price(random),
    currency: () => pick(['EUR', 'USD', 'JPY']),
    customer,
    email: () => `${word(7)}@example.com`,
    note: () => pick(notes),
    day,
    channel: () => pick(['web', 'shop', 'phone']),
    quantity,
    weight: () => below(20_000),
    coupon: () => (below(8) ? '' : word(6)),
    street: () => `${1 + below(200)} ${word(8)} road`,
    postcode: () => padded(below(100_000), 5),
    city,
    gift: () => pick(['true', 'false']),
    state: () => pick(['paid', 'sent', 'returned']),
  })
}

/** People in lines of 100 bytes, each with an earlier one for a manager. */
function staff({ below, word }: Random) {
  const teams = listOf(200, () => word(8))
  const idOf = (number: number) => `e${padded(number, 8)}`
  let count = 0
  return () =>
    JSON.stringify({
      id: idOf(count++),
      name: `${word(7)} ${word(9)}`,
      team: teams[below(teams.length)],
      manager: idOf(below(count)),
      age: 20 + below(45),
    }).padEnd(99)
}

/** Free text of ten kinds, with every sort of value that pattern() masks. */
function messageLog({ below, pick, zipf, word }: Random) {
  const hex = (length: number) => word(length, [...'0123456789abcdef'])
  const pod = (length: number) => word(length, [...'bcdfghjklmnpqrstvwxz2456789'])
  const ip = () => (below(8) ? `10.${below(256)}.${below(256)}.${below(256)}` : `2001:db8::${hex(4)}`)
  const uuid = () => [8, 4, 4, 4, 12].map(hex).join('-')
  const took = () => (below(4) ? `${below(1000)}ms` : `${below(60)}.${below(10)}s`)
  const kinds = [
    () =>
      `GET /api/v2/users/${below(1e6)}/orders?page=${below(50)} answered ${pick([200, 404])} in ${took()}`,
    () => `Accepted connection from ${ip()} port ${below(65_536)} on worker${below(16)}`,
    () => `Job ${uuid()} finished after ${1 + below(4)} attempts and wrote ${below(900)} MB`,
    () => `Cache entry "${word(5)}:${word(9)}" expired, and will be loaded again when it is next read`,
    () => `Pod shop/cart-${pod(10)}-${pod(5)} isn't ready: the probe timed out after ${took()}`,
    () => `Sent the receipt for order ${below(1e8)} to ${word(7)}@example.com`,
    () => `Moving shards [${listOf(1 + below(8), () => below(512)).join(', ')}] to node-${below(40)}`,
    () => `Checksum ${hex(40)} of /var/lib/store/${below(1e5)}.segment does not match`,
    () => `The lease runs out at ${new Date(DECEMBER + below(1e9)).toISOString()}`,
    () => 'The queue is empty, so the consumer is going to sleep',
  ]
  let now = DECEMBER
  return () => {
    now += below(800)
    return `${new Date(now).toISOString()} ${below(50) ? 'INFO' : 'WARN'} ${zipf(kinds)()}`
  }
}

/** Each of these kinds, by name. */
export const QUERY_LINE_KINDS = {
  serviceLog,
  wideServiceLog,
  criLog,
  dockerLog,
  log4jLog,
  messageLog,
  proxyLog,
  orders,
  wideOrders,
  staff,
}
