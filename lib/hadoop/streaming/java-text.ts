// Numbers as Java prints them.

/** `Double.toString`: always a point, and an exponent outside 0.001 to 10,000,000. */
export function doubleText(value: number): string {
  if (!Number.isFinite(value)) return String(value)
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0'
  const withPoint = (digits: string) => (digits.includes('.') ? digits : `${digits}.0`)
  if (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e7) return withPoint(String(value))
  const [digits, exponent] = value.toExponential().split('e')
  return `${withPoint(digits)}E${Number(exponent)}`
}

/** `Float.toString`: as for a double, with the fewest digits that tell the float from its neighbours. */
export function floatText(value: number): string {
  for (let digits = 1; digits < 9 && value !== 0; digits++) {
    const rounded = Number(value.toPrecision(digits))
    if (Math.fround(rounded) === value) return doubleText(rounded)
  }
  return doubleText(value && Number(value.toPrecision(9)))
}
