/**
 * Maps items with at most `limit` calls under way, and keeps their order. After a failure it starts no more,
 * and waits for those under way before it throws, so that the caller can clean up.
 */
export async function mapConcurrent<T, R>(
  items: Iterable<T>,
  limit: number,
  map: (item: T, index: number) => Promise<R>,
): Promise<R[]> {
  const queue = items[Symbol.iterator]()
  const results: R[] = []
  const failures: unknown[] = []
  let started = 0
  async function drain(): Promise<void> {
    try {
      while (failures.length === 0) {
        const next = queue.next()
        if (next.done) return
        const index = started++
        results[index] = await map(next.value, index)
      }
    } catch (error) {
      failures.push(error)
    }
  }
  await Promise.all(Array.from({ length: limit }, drain))
  if (failures.length > 0) throw failures[0]
  return results
}
