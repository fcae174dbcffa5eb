// V8 puts about 10 GB of address space around each WebAssembly memory, so that it need not check any access.
// Under `ulimit -v` there may be no room for that, and Node must be started to check accesses instead.

import { readFileSync } from 'node:fs'

/** The options that Node needs here in order to run the kernel. */
export function kernelFlags(): string[] {
  try {
    const isLimited = /^Max address space\s+\d/m.test(readFileSync('/proc/self/limits', 'latin1'))
    return isLimited ? ['--disable-wasm-trap-handler'] : []
  } catch {
    return [] // not Linux, or /proc is not mounted
  }
}
