// Numbers in local notations.

const GROUPED = {
  '.': /^(\d*|[1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?(e[-+]?\d+)?$/i,
  ',': /^(\d*|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,(\d*))?(e[-+]?\d+)?$/i,
}

/** A number rewritten in JavaScript's notation: `(1.234,50)` is `-1234.5`. Undefined if it is none. */
export function plainNumber(text: string, decimal: '.' | ','): string | undefined {
  const negative = /^[-−](.*)$|^\((.*)\)$|^(.*)-$/.exec(text)
  const unsigned = negative ? (negative[1] ?? negative[2] ?? negative[3]) : text.replace(/^\+/, '')
  const [, whole, fraction = '', exponent = ''] = GROUPED[decimal].exec(unsigned) ?? []
  if (!whole && !fraction) return undefined
  const point = /[1-9]/.test(fraction) ? `.${fraction}` : ''
  return `${negative ? '-' : ''}${whole.replace(/\D/g, '') || '0'}${point}${exponent}`
}
