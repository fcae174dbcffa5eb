// Ways to observe a call without changing what it does.

/** Calls `before` ahead of each of these functions or classes that `owner` has in this version of Node. */
export function spyOn(owner: object, names: readonly string[], before: (args: unknown[]) => void): void {
  const functions = owner as Record<string, unknown>
  for (const name of names) {
    const original = functions[name]
    if (typeof original !== 'function') continue
    // A proxy keeps the function's own properties, which `util.promisify` looks for.
    functions[name] = new Proxy(original, {
      apply(target, self, args) {
        before(args)
        return Reflect.apply(target, self, args)
      },
      construct(target, args, newTarget) {
        before(args)
        return Reflect.construct(target, args, newTarget)
      },
    })
  }
}

/** Calls `before` whenever a constant property is read. */
export function spyOnConstant<T extends object>(owner: T, name: keyof T, before: () => void): void {
  const value = owner[name]
  Object.defineProperty(owner, name, {
    configurable: true,
    get() {
      before()
      return value
    },
  })
}
