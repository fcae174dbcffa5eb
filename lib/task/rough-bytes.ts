const SLOT_BYTES = 32
const MAX_DEPTH = 4
const SAMPLES = 16

/** About how much memory a value takes. A long list is judged by its first items. */
export function roughBytesOf(value: unknown, depth = 0): number {
  if (typeof value === 'string') return SLOT_BYTES + 2 * value.length
  if (typeof value !== 'object' || value === null || depth === MAX_DEPTH) return SLOT_BYTES
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return SLOT_BYTES + value.byteLength
  const isList = Array.isArray(value)
  // Descriptors, so that no getter runs.
  const items = isList
    ? value.slice(0, SAMPLES)
    : Object.values(Object.getOwnPropertyDescriptors(value)).map((field) => field.value)
  const bytes = items.reduce((total: number, item) => total + roughBytesOf(item, depth + 1), SLOT_BYTES)
  return isList && value.length > SAMPLES ? Math.ceil((bytes * value.length) / SAMPLES) : bytes
}
