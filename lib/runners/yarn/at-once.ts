/** Enough to hide the round trips to a NameNode. */
const REQUESTS_AT_ONCE = 8

/** Maps a few items at a time. After a failure no more are started, and those under way are waited for. */
export async function mapAtOnce<T, R>(
  items: readonly T[],
  work: (item: T, index: number) => Promise<R>,
): Promise<R[]> {
  const results: R[] = []
  const errors: unknown[] = []
  let next = 0
  async function lane(): Promise<void> {
    while (next < items.length && errors.length === 0) {
      const index = next++
      results[index] = await work(items[index], index)
    }
  }
  await Promise.all(
    Array.from({ length: REQUESTS_AT_ONCE }, () => lane().catch((error) => errors.push(error))),
  )
  if (errors.length > 0) throw errors[0]
  return results
}
