// Packages with native code. A bundler cannot put them inside a program, so they may have been left behind.

import { createRequire } from 'node:module'

interface AddOns {
  'lz4-napi': typeof import('lz4-napi')
  snappy: typeof import('snappy')
}

/** Says nothing about the data, so it must never be taken for damage. */
export class MissingAddOn extends Error {}

export function addOn<Name extends keyof AddOns>(name: Name): AddOns[Name] {
  try {
    return createRequire(import.meta.url)(name)
  } catch (cause) {
    throw new MissingAddOn(
      `This codec needs the native add-on ${name}, which cannot be loaded. Install it, with its optional dependencies, ` +
        'in a node_modules folder beside the program, or use gzip or zstd.',
      { cause },
    )
  }
}
