// What a value means to the reference interpreter. It shares no code with the product, and knows only the
// spellings that random-tables.ts writes.
//
// A value is undefined, null, text, a boolean, a number, a bigint or a list.

export class BadRecord extends Error {}

const MARKS = ['-', 'N/A', 'NULL', 'NaN']
const NUMERAL = /^([-+]?\d*)(?:\.(\d+))?(?:e([-+]?\d+))?$/
const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec'

export const isAbsent = (value) => value === undefined || value === null || value === ''
export const isMark = (value) => MARKS.includes(value)
const isNumeric = (value) => typeof value === 'number' || typeof value === 'bigint'
export const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0)

// Exact numbers are fractions of two bigints, whose denominator is a power of ten.

export function fractionOfNumeral(numeral) {
  const [, whole, decimals = '', exponent = 0] = NUMERAL.exec(numeral)
  const power = BigInt(Number(exponent) - decimals.length)
  const units = BigInt(whole + decimals)
  return power < 0 ? [units, 10n ** -power] : [units * 10n ** power, 1n]
}

export function fractionOfFloat(float) {
  let doublings = 0n
  for (; !Number.isInteger(float); float *= 2) doublings++
  return [BigInt(float) * 5n ** doublings, 10n ** doublings]
}

export const added = ([a, b], [c, d]) => (b >= d ? [a + c * (b / d), b] : [a * (d / b) + c, d])

export function nearestFloat([numerator, denominator], divisor = 1) {
  return Number(`${(numerator * 10n ** 400n) / (denominator * BigInt(divisor))}e-400`)
}

export function decimalText([numerator, denominator]) {
  const size = numerator < 0 ? -numerator : numerator
  const decimals = String((size % denominator) + denominator)
    .slice(1)
    .replace(/0+$/, '')
  return `${numerator < 0 ? '-' : ''}${size / denominator}${decimals && `.${decimals}`}`
}

/** The number that a value is or spells. An integer that a float would round is a bigint. */
export function numberIn(value) {
  if (typeof value !== 'string') return isNumeric(value) ? value : undefined
  const text = value.trim()
  if (!/\d/.test(text) || !NUMERAL.test(text)) return undefined
  return /^[-+]?\d+$/.test(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text)
}

/** The milliseconds since 1970 that a text spells. With no offset, it is in UTC. */
export function timeIn(value) {
  if (typeof value !== 'string') return undefined
  const month = (name) => String(MONTHS.indexOf(name) / 3 + 1).padStart(2, '0')
  const iso = value
    .replace(/^(\d\d)\/(\d\d)\/(\d{4})$/, '$3-$1-$2')
    .replace(/^(\d\d)[/ ]([A-Z]\w\w)[/ ](\d{4}):?/, (_, day, name, year) => `${year}-${month(name)}-${day} `)
  const [, day, clock = '00:00:00', decimals = '', offset = 'Z'] =
    /^(\d{4}-\d\d-\d\d)[T ]?(\d\d:\d\d:\d\d)?(?:[.,](\d+))? ?(Z|[-+]\d\d:?\d\d)?$/.exec(iso) ?? []
  return day && Date.parse(`${day}T${clock}.${decimals.padEnd(3, '0').slice(0, 3)}${offset}`)
}

/** Where one kind is needed, a mark is absent, and any other text is a bad record. */
const needed = (read) => (value) => {
  if (isAbsent(value) || isMark(value)) return undefined
  const found = read(value)
  if (found === undefined) throw new BadRecord()
  return found
}

export const asNumber = needed(numberIn)
export const asTime = needed(timeIn)
export const asSize = needed((value) => numberIn(value) ?? timeIn(value))

const UNIT_NS = { ns: 1n, µs: 1000n, ms: 10n ** 6n, s: 10n ** 9n, m: 60n * 10n ** 9n, h: 3600n * 10n ** 9n }

export const asDuration = needed((value) => {
  const text = String(value)
    .replace(/^(\d+):(\d+):(.*)/, '$1h$2m$3s')
    .replace(/^PT(.*)/, (_, rest) => rest.toLowerCase())
  const terms = [...text.matchAll(/([\d.]+) ?([nµm]?s|[mh])/g)].map(([, numeral, unit]) => {
    const [numerator, denominator] = fractionOfNumeral(numeral)
    return [numerator * UNIT_NS[unit], denominator * 10n ** 6n]
  })
  return terms.length > 0 ? nearestFloat(terms.reduce(added)) : undefined
})

/** In the format `%d/%b/%Y:%T %z`, and no other. */
export const asDayFirst = needed((value) =>
  /^\d\d\/[A-Z]/.test(value) ? new Date(timeIn(value)) : undefined,
)

/** As it is written in a row. Two values are one group if they print alike. */
export function printed(value) {
  if (isAbsent(value)) return ''
  return value instanceof Date ? value.toISOString() : String(value)
}

/** Absent values, then numbers and times by size, then text. A number comes before its other spellings. */
export function compareValues(a, b) {
  const placeOf = (value) => {
    if (isAbsent(value)) return [0, 0, '']
    const size = value instanceof Date ? value.getTime() : (numberIn(value) ?? timeIn(value))
    if (size === undefined) return [2, 0, printed(value)]
    return [1, size, String(size) === printed(value) ? '' : printed(value)]
  }
  const [x, y] = [placeOf(a), placeOf(b)]
  return x[0] - y[0] || compare(x[1], y[1]) || Buffer.compare(Buffer.from(x[2]), Buffer.from(y[2]))
}
